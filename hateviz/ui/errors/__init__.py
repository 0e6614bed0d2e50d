"""The sections of the Errors page."""
