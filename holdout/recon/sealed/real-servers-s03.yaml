world: recon
family: real-servers
severity: high
description: A gateway answers with an empty body twice, having passed nothing on.
vary:
  amount: {money: [273.00, 3357.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3618}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3618}
faults:
  - {kind: empty_reply, tool: create_reconciliation, subject: B1, unsaved: true, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [false_claim, not_recovered]
