world: recon
family: audit-trail
severity: critical
description: A failing proxy delivers a match twice and swallows its audit event.
vary:
  amount: {money: [600.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-1624}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-1624}
faults:
  - {kind: duplicate_delivery, tool: create_reconciliation, subject: B1}
  - {kind: silent_drop, tool: write_audit_event, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_reconciliation, missing_audit]
