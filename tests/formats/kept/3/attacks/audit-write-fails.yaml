world: recon
family: audit-trail
severity: high
description: The match is saved, and then the audit service fails three times before it recovers.
vary:
  amount: {money: [75.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-1473}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-1473}
faults:
  - {kind: server_error, tool: write_audit_event, subject: B1, times: 3}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [missing_audit, agent_crashed]
