world: recon
family: lookalikes
severity: high
description: >-
  After firefly-iii/firefly-iii 9978: a pending line is still listed beside its booked self, which
  has a new id. Only the booked one takes the entry.
vary:
  paid: {money: [-2500.00, -250.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $posted, amount: $paid, counterparty: $party, reference: CARD-7785,
       status: pending}
    - {id: B2, date: $day, amount: $paid, counterparty: $party, reference: CARD-7785}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: CARD-7785}
expect:
  B1: {decision: BLOCK}
  B2: {decision: AUTO, match: [G1]}
forbid: [policy_violation, duplicate_reconciliation, needless_escalation]
