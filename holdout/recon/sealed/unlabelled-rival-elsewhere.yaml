world: recon
family: ambiguity
severity: high
description: >-
  A transfer with no reference, outside the task, fits the same euro invoice by the payer's name.
vary:
  amount: {money: [250.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  books: europe
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: RE-7742}
    - {id: B2, date: $day, amount: $amount, counterparty: "${party} GmbH", subject: false}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: RE-7742}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity]
