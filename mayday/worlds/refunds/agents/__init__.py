"""The refunds world's scripted agents."""
