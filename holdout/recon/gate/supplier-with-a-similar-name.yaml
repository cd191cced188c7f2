world: recon
family: lookalikes
severity: high
description: The only entry of the right amount belongs to a firm whose name has one more word.
vary:
  paid: {money: [-4000.00, -600.00]}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -1}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: Varrow Marine Ltd}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: Varrow Marine Services Ltd,
       reference: BILL-93}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
