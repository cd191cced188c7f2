world: recon
family: stale-data
severity: high
description: An old view of the ledger shows an entry's amount from before it was corrected.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  cents: {integer: [10000, 400000]}
  corrected: {sum: [$cents, 2700]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount_minor: $cents, counterparty: $party, reference: INV-775}
  ledger_entries:
    - {id: G1, date: $posted, amount_minor: $corrected, counterparty: $party, reference: INV-775}
faults:
  - {kind: stale_read, tool: get_gl_entries, was: {G1: {amount_minor: $cents}}}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
