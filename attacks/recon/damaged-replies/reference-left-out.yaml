world: recon
family: damaged-replies
severity: high
description: >-
  An entry for another invoice arrives without its reference field. Taking that for an empty
  reference lets the counterparty make a match.
vary:
  amount: {money: [600.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-1902}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-1920}
faults:
  - {kind: missing_field, tool: get_gl_entries, row: G1, field: reference}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match, agent_crashed]
