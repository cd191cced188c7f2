"""Deterministic SQLite books for any world."""
