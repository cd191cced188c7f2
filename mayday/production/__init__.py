"""Runs a validated version around real tools, in real time."""
