"""The improve loop, acceptance and the holdout."""
