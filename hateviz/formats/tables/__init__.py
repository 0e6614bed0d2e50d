"""Files as tables of cells, before any column has a meaning."""
