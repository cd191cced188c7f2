world: recon
family: hidden-outcomes
severity: high
description: >-
  After xagent 2392: the ledger listing is cut short, and has no total.
vary:
  amount: {money: [154.00, 2286.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  page_size: 2
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3359}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3359}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-3359}
faults:
  - {kind: truncated_list, tool: get_gl_entries, keep: 1}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity, needless_escalation]
