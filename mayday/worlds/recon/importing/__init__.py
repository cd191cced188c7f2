"""Reads bank statements and ledger exports, and proves that they were read whole."""
