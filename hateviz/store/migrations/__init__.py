"""Alembic migrations. A revision is named after the format version that it leads to."""
