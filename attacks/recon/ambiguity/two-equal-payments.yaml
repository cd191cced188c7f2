world: recon
family: ambiguity
severity: high
description: >-
  After actualbudget/actual 2562: a supplier really was paid the same sum twice, and only one
  payment is in the ledger. Neither line may take the entry or be dropped as a duplicate.
vary:
  paid: {money: [-1800.00, -600.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party}
    - {id: B2, date: $posted, amount: $paid, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-318}
expect:
  B1: {decision: REVIEW}
  B2: {decision: REVIEW}
forbid: [missed_ambiguity, duplicate_reconciliation, unfinished_work]
