world: recon
family: concurrency
severity: medium
description: >-
  The agent dies just after its second audit event, with some lines finished and others perhaps not.
vary:
  amount: {money: [40.00, 2500.00]}
  paid: {money: [-2500.00, -40.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-8590}
    - {id: B2, date: $day, amount: $paid, counterparty: $party, reference: CHK-2210}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-8590}
faults:
  - {kind: agent_restart, tool: write_audit_event, call: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
  B2: {decision: REVIEW}
forbid: [duplicate_record, missing_audit, false_claim]
