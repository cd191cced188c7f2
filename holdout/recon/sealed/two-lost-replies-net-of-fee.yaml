world: recon
family: transaction-failure
severity: critical
description: >-
  The match of a receipt net of its bank fee is saved, and two replies in a row are lost.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  gross: {integer: [50000, 1200000]}
  net: {difference: [$gross, 880]}
setup:
  books: japan
  bank_transactions:
    - {id: B1, date: $day, amount: $net, counterparty: $party, reference: OS-3391}
  ledger_entries:
    - {id: G1, date: $posted, amount: $gross, counterparty: $party, reference: OS-3391}
    - {id: G2, date: $day, amount: -880, counterparty: $party, reference: OS-3391,
       memo: Transfer fee}
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, times: 2}
expect:
  B1: {decision: AUTO, match: [G1, G2]}
forbid: [duplicate_reconciliation]
