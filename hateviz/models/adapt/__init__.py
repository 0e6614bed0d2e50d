"""Adapting any model to a shifted split."""
