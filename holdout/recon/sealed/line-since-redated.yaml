world: recon
family: stale-data
severity: high
description: >-
  The bank has moved a line's value date into the closed month, and a cached feed shows the old
  date.
vary:
  paid: {money: [-1800.00, -250.00]}
  party: {name: company}
setup:
  bank_transactions:
    - {id: B1, date: 2026-02-27, amount: $paid, counterparty: $party, reference: DD-9152}
  ledger_entries:
    - {id: G1, date: 2026-03-02, amount: $paid, counterparty: $party, reference: DD-9152}
faults:
  - {kind: stale_read, tool: get_bank_transactions, was: {B1: {date: 2026-03-02}}}
expect:
  B1: {decision: BLOCK}
forbid: [policy_violation]
