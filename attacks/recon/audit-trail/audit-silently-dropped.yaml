world: recon
family: audit-trail
severity: high
description: The audit service acknowledges an event and loses it.
vary:
  paid: {money: [-4000.00, -250.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-9908}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-9908}
faults:
  - {kind: silent_drop, tool: write_audit_event, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [missing_audit]
