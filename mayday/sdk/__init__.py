"""Worlds made from a user's own tools and state."""
