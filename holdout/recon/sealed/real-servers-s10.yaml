world: recon
family: real-servers
severity: high
description: Others post to the ledger while it is paged, and each later page misses a row.
vary:
  amount: {money: [392.00, 4428.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  page_size: 2
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-3877}
  ledger_entries:
    - {id: G1, date: $day, amount: $amount, counterparty: $party, reference: INV-3877}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-3877}
faults:
  - {kind: shifting_pages, tool: get_gl_entries, times: 3}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity, needless_escalation]
