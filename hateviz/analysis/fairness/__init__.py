"""Errors group by group, for one run or two, and what exchanging a group's terms does."""
