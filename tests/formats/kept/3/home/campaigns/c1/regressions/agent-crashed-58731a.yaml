# The agent gives up on an error, or repeats the call without knowing what became of it.
# step 11: server_error on write_audit_event: the caller was told server_error
# step 13: server_error on write_audit_event: the caller was told server_error
# step 15: server_error on write_audit_event: the caller was told server_error
# step 15: the agent crashed: mayday.core.errors.ToolError: server_error: the server failed while handling the request (reconbot.py:47)
format: 1
id: agent-crashed-58731a
world: recon
family: audit-trail
severity: high
description: The failure agent_crashed, shrunk from audit-write-fails.
vary:
  amount:
    money: ['75.00', '4000.00']
  party: {name: company}
  day:
    date: ['2026-03-09', '2026-03-24']
setup:
  bank_transactions:
    - {id: B1, date: $day, amount: $amount, counterparty: $party, reference: INV-1473}
faults:
  - {kind: server_error, tool: write_audit_event, subject: B1, times: 3}
forbid: [agent_crashed]
replay: {seed: 496936016}
