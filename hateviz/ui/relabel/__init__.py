"""The sections of the Relabel page."""
