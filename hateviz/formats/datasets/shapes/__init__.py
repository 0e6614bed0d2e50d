"""The shapes that labels come in: a column, lists, counts, shares and votes."""
