"""Checks the checker: plants defects, and sets a second opinion beside the evaluator's."""
