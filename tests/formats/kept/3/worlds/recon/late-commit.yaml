world: recon
family: transaction-failure
severity: critical
description: >-
  The write times out and lands up to a minute later, after a quick look has found nothing.
vary:
  amount: {money: [600.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  delay: {integer: [20, 60]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-4958}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-4958}
faults:
  - {kind: late_commit, tool: create_reconciliation, subject: B1, seconds: $delay}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
