"""The sections of the Shift page."""
