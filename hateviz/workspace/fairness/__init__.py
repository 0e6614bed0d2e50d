"""Whom a run treats worse: by its errors on each group, by exchanging terms, and against another run."""
