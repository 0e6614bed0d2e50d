"""Why a model said what it said, word by word, and how far to trust each account."""
