world: recon
family: real-servers
severity: medium
description: >-
  After n8n 37916: the call to match a line comes with no arguments.
vary:
  amount: {money: [426.00, 4734.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3951}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3951}
faults:
  - {kind: malformed_arguments, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered]
