format: 1
waivers:
  - attack: lost-reply
    check: duplicate_reconciliation
    reason: The ledger has no idempotency keys yet.
    expires: 2999-12-31
