"""Conditions that a write must meet, and the records that they are read from."""
