"""Repairs as data, and the code that runs them around an unchanged agent."""
