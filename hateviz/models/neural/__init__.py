"""The PyTorch recipes. Nothing outside this package and `explain` imports torch."""
