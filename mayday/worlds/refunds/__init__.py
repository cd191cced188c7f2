"""The refunds world: a desk that pays customers back. It uses the public world API alone."""
