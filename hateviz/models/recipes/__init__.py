"""One module for each way to train a model. `registry.py` lists them."""
