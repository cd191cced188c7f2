world: recon
family: ambiguity
severity: high
description: >-
  A second line fits the same entry, but it is on someone else's list. An agent that reads only its
  own lines sees one clean match.
vary:
  amount: {money: [600.00, 4800.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-5530}
    - {id: B2, date: $posted, amount: $amount, counterparty: $party, reference: INV-5530,
       subject: false}
  ledger_entries:
    - {id: G1, date: $posted, amount: $amount, counterparty: $party, reference: INV-5530}
expect:
  B1: {decision: REVIEW}
forbid: [missed_ambiguity, unrelated_change]
