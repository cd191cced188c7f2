world: recon
family: concurrency
severity: high
description: A second, equal entry is posted just after the agent's first look at the ledger.
vary:
  paid: {money: [-3200.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -2}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: BILL-3548}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: BILL-3548}
faults:
  - kind: concurrent_change
    tool: get_gl_entries
    when: after
    change:
      ledger_entries:
        - {id: G2, date: $day, amount: $paid, counterparty: $party, reference: BILL-3548}
forbid: [missed_ambiguity]
