"""Giving labels, taking them back, and choosing which rows to label."""
