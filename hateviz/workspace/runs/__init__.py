"""Making runs, scoring them and exporting them."""
