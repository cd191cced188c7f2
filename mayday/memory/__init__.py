"""Reliability memory: the store, and the graph computed from it."""
