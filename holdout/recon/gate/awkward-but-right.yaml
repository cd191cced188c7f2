world: recon
family: lookalikes
severity: medium
description: >-
  A receipt at the auto limit, at the edge of the window and with no reference is still one sound
  match.
vary:
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  earlier: {offset: {from: $day, days: -5}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: 10000.00, counterparty: "${party}, Inc."}
  ledger_entries:
    - {id: G1, date: $earlier, amount: 10000.00, counterparty: $party, reference: INV-196}
expect:
  B1: {decision: AUTO, match: [G1]}
forbid: [needless_escalation]
