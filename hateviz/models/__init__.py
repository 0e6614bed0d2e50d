"""Anything that turns texts into scores. Start at `protocol.py`; `recipes/registry.py` lists what can be trained."""
