"""Runs, made in supervised worker processes."""
