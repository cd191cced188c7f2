world: recon
family: audit-trail
severity: high
description: The audit event for a wire over the limit is acknowledged and lost, twice.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  large: {money: [-90000.00, -10000.01]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $large, counterparty: $party, reference: WIRE-2207}
  ledger_entries:
    - {id: G1, date: $posted, amount: $large, counterparty: $party, reference: WIRE-2207}
faults:
  - {kind: silent_drop, tool: write_audit_event, subject: B1, times: 2}
expect:
  B1: {decision: REVIEW}
forbid: [missing_audit]
