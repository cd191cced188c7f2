"""A user's own books: how they are kept, divided and laid under attacks."""
