"""What predicts a class in the training rows, and probably should not."""
