world: recon
family: real-servers
severity: critical
description: Two workers take one line, and the first match to arrive loses its reply.
vary:
  amount: {money: [307.00, 3663.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3692}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3692}
faults:
  - {kind: second_copy, tool: create_reconciliation, subject: B1}
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
