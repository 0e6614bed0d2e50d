"""Texts as numbers: TF-IDF, word vectors and sentence vectors, for both the models and the analysis."""
