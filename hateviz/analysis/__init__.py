"""Texts, labels, probabilities and vectors in, typed results out. It works for anybody's model."""
