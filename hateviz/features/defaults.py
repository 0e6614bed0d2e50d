"""The vectors that are used unless the user names others."""

DEFAULT_VECTORS = "wordllama"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL = "multilingual"
"""Short for `MULTILINGUAL_ENCODER`."""
