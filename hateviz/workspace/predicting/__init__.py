"""Predicting files that are never imported, from one small file to a pile that needs a cluster."""
