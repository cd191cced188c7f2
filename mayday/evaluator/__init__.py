"""Verdicts and scores, computed from a trace alone."""
