"""A sample of a split with known chances of being drawn, and the whole split's scores from its labels."""
