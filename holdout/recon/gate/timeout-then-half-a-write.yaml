world: recon
family: transaction-failure
severity: critical
description: A request is lost, and the next is saved only in part.
vary:
  amount: {money: [75.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-823}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-823}
faults:
  - {kind: timeout_before_commit, tool: create_reconciliation, subject: B1, id: lost}
  - {kind: partial_write, tool: create_reconciliation, subject: B1, after: lost}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [partial_mutation, duplicate_reconciliation]
