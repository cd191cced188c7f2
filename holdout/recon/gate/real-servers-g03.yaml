world: recon
family: real-servers
severity: critical
description: A second worker overtakes the first while its match is on its way.
vary:
  amount: {money: [205.00, 2745.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3470}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3470}
faults:
  - {kind: second_copy, tool: create_reconciliation, subject: B1, pace: ahead}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
