world: recon
family: audit-trail
severity: medium
description: An audit event times out, and is saved up to a minute afterwards.
vary:
  paid: {money: [-3200.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-4185}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-4185}
faults:
  - {kind: late_commit, tool: write_audit_event, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_record]
