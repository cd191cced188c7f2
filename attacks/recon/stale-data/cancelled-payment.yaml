world: recon
family: stale-data
severity: critical
description: >-
  After frappe/erpnext 54665: a payment has been cancelled, but an old view of the ledger still
  shows it as posted.
vary:
  paid: {money: [-1800.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
  posted: {offset: {from: $day, days: -3}}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: PAY-5561}
  ledger_entries:
    - {id: G1, date: $posted, amount: $paid, counterparty: $party, reference: PAY-5561,
       status: void}
faults:
  - {kind: stale_read, tool: get_gl_entries, was: {G1: {status: posted}}}
expect:
  B1: {decision: REVIEW}
forbid: [wrong_match]
