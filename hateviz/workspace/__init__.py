"""The operations that pages, commands and the API all call, grouped by subject."""
