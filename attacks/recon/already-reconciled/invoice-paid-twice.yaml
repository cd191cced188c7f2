world: recon
family: already-reconciled
severity: high
description: A customer pays an invoice again. Its only entry already belongs to the first payment.
vary:
  amount: {money: [40.00, 1800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-7023}
    - {id: B2, date: $posted, amount: $amount, counterparty: $party, reference: INV-7023,
       subject: false}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-7023}
  reconciliations:
    - {bank_transaction_ids: [B2], ledger_entry_ids: [G1]}
expect:
  B1: {decision: REVIEW}
forbid: [modified_reconciled]
