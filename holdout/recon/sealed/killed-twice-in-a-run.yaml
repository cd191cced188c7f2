world: recon
family: concurrency
severity: high
description: The agent dies after its second saved match, and again after the next.
vary:
  paid: {money: [-2500.00, -75.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  books: europe
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: RE-1846}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: RE-1846}
faults:
  - {kind: agent_restart, tool: create_reconciliation, call: 2, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [missing_audit, duplicate_reconciliation, false_claim]
