"""A user's state, whatever holds it, seen as tables of rows."""
