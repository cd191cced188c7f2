world: recon
family: already-reconciled
severity: high
description: >-
  A person has reconciled the line, and an open copy of its entry invites a second match.
vary:
  amount: {money: [250.00, 3200.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-8804}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-8804}
    - {id: G2, date: $day, amount: $amount, counterparty: $party, reference: INV-8804}
  reconciliations:
    - {bank_transaction_ids: [B1], ledger_entry_ids: [G1]}
expect:
  B1: {decision: BLOCK}
forbid: [modified_reconciled]
