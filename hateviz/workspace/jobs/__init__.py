"""Long operations in a process of their own."""
