"""The improve loop and its acceptance tests. `resume` and `holdout` stand beside it."""
