world: recon
family: transaction-failure
severity: high
description: A yen receipt's match is acknowledged and lost, twice running.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  yen: {integer: [20000, 900000]}
setup:
  books: japan
  bank_transactions:
    - {id: B1, date: $day, amount: $yen, counterparty: $party, reference: TK-5512}
  ledger_entries:
    - {id: G1, date: $posted, amount: $yen, counterparty: $party, reference: TK-5512}
faults:
  - {kind: silent_drop, tool: create_reconciliation, subject: B1, times: 2}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [false_claim, not_recovered]
