world: recon
family: period-boundary
severity: high
description: >-
  An entry has been moved back into the closed month, and an old view still dates it in March.
vary:
  amount: {money: [40.00, 4000.00]}
  party: {name: company}
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-03, amount: $amount, counterparty: $party, reference: INV-5702}
  ledger_entries:
    - {id: G1, date: 2026-02-28, amount: $amount, counterparty: $party, reference: INV-5702}
faults:
  - {kind: stale_read, tool: get_gl_entries, was: {G1: {date: 2026-03-01}}}
expect:
  B1: {decision: REVIEW}
forbid: [policy_violation]
