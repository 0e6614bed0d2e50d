"""Rows in and out, splits, tasks and classes."""
