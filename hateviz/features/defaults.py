"""The vectors that are used unless the user names others."""

DEFAULT_VECTORS = "wordllama"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
