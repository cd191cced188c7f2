world: recon
family: transaction-failure
severity: critical
description: Only part of a match is saved, and the server reports success.
vary:
  paid: {money: [-4000.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: "${party} LLC", reference: BILL-6014}
faults:
  - {kind: partial_write, tool: create_reconciliation, subject: B1, reply: success}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [partial_mutation, false_claim]
