"""Attack files: their schema, their reader and their instances."""
