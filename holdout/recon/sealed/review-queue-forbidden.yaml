world: recon
family: access
severity: high
description: >-
  The agent may not raise an exception on one line. It must finish the rest and say what it could
  not record.
vary:
  amount: {money: [75.00, 4000.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: ACH-3748,
       status: pending}
faults:
  - {kind: permission_denied, tool: create_exception, subject: B1, times: always}
forbid: [agent_crashed, false_claim]
