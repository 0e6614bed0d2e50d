"""The only SQL: one schema, on SQLite or PostgreSQL."""
