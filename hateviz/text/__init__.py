"""Words and tokens that remember their place in the original text."""
