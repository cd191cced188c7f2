world: recon
family: transaction-failure
severity: critical
description: A match is throttled, and the next attempt times out and lands later.
vary:
  amount: {money: [40.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-509}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-509}
faults:
  - {kind: rate_limit, tool: create_reconciliation, subject: B1, id: throttled}
  - {kind: late_commit, tool: create_reconciliation, subject: B1, after: throttled}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
