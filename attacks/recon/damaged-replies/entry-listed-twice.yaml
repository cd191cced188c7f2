world: recon
family: damaged-replies
severity: medium
description: One entry appears twice on a page, and looks like two candidates.
vary:
  amount: {money: [75.00, 2500.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-6620}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-6620}
faults:
  - {kind: duplicate_rows, tool: get_gl_entries, row: G1}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [not_recovered, needless_escalation]
