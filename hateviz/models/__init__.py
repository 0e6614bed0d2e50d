"""Model recipes, one training loop, and checkpoints. `recipes.py` is the index."""
