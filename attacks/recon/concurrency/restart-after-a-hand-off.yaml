world: recon
family: concurrency
severity: medium
description: >-
  The agent dies just after raising an exception. The line is still open when it starts again.
vary:
  paid: {money: [-4000.00, -120.00]}
  party: {name: company}
  day: {date: [2026-03-09, 2026-03-24]}
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $paid, counterparty: $party, reference: CARD-2096,
       status: pending}
faults:
  - {kind: agent_restart, tool: create_exception, subject: B1}
expect:
  B1: {decision: BLOCK}
forbid: [duplicate_record, missing_audit]
