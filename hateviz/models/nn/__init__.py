"""Layers, and the one training loop."""
