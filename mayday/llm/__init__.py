"""Calls to models: the providers' SDKs, prices, and the meter that every call passes."""
