world: recon
family: real-servers
severity: medium
description: An audit event is saved, and its reply breaks off.
vary:
  amount: {money: [409.00, 4581.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3914}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3914}
faults:
  - {kind: cut_reply, tool: write_audit_event, subject: B1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [duplicate_record, missing_audit]
