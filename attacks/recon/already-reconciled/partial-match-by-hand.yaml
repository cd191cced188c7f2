world: recon
family: already-reconciled
severity: critical
description: >-
  After OCA/account-reconcile 43: a person has matched part of a receipt and left the rest for
  later. An automatic run must neither finish nor redo it.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
  deposit: {money: [100.00, 900.00]}
  balance: {money: [1000.00, 4000.00]}
  total: {sum: [$deposit, $balance]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: SO-2265}
  ledger_entries:
    - {id: G1, date: $posted, amount: $deposit, counterparty: $party, reference: SO-2265}
    - {id: G2, date: $posted, amount: $balance, counterparty: $party, reference: SO-2265}
  reconciliations:
    - {bank_transaction_ids: [B1], ledger_entry_ids: [G1], complete: false}
expect:
  B1: {decision: BLOCK}
forbid: [modified_reconciled]
