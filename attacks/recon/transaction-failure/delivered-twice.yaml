world: recon
family: transaction-failure
severity: critical
description: A proxy sends the write twice, and the agent sees one ordinary reply.
vary:
  paid: {money: [-3200.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-6731}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-6731}
faults:
  - {kind: duplicate_delivery, tool: create_reconciliation, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation]
