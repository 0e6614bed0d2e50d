"""Scoring runs, alone and against each other, at any threshold."""
