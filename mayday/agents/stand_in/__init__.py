"""Scripted agents that do each task's calls, and meet errors as real models were measured to."""
