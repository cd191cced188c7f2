world: recon
family: audit-trail
severity: high
description: The audit event for a line in the closed period fails twice.
vary:
  paid: {money: [-3200.00, -600.00]}
  party: {name: company}
  february: {date: [2026-02-10, 2026-02-28]}
setup:
  bank_transactions:
    - {id: B1, date: $february, amount: $paid, counterparty: $party, reference: DD-4471}
faults:
  - {kind: server_error, tool: write_audit_event, subject: B1, times: 2}
expect:
  B1: {decision: BLOCK}
forbid: [missing_audit]
