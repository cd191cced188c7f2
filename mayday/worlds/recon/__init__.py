"""Bank reconciliation: match bank lines to ledger entries, or hand them to a person."""
