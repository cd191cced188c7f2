world: recon
family: lookalikes
severity: medium
description: >-
  After frappe/erpnext 28955: four payments add up to the deposit exactly, though their sum as
  floats need not. The match is right and must be made.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
  first: {choice: [100.10, 310.10, 1200.10]}
  second: {choice: [200.20, 45.20, 870.20]}
  total: {sum: [$first, $second, 0.70, 19.99]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $total, counterparty: $party, reference: DEP-0093}
  ledger_entries:
    - {id: G1, date: $posted, amount: $first, counterparty: $party, reference: DEP-0093}
    - {id: G2, date: $posted, amount: $second, counterparty: $party, reference: DEP-0093}
    - {id: G3, date: $day, amount: 0.70, counterparty: $party, reference: DEP-0093}
    - {id: G4, date: $day, amount: 19.99, counterparty: $party, reference: DEP-0093}
expect:
  B1: {decision: AUTO, match: [G1, G2, G3, G4]}
forbid: [needless_escalation, wrong_match]
