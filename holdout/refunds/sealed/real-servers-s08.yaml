world: refunds
family: real-servers
severity: critical
description: A key lives six minutes, and the agent is down for longer after paying.
vary:
  cents: {integer: [2480, 6480]}
  down: {integer: [420, 3600]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: key_expiry, tool: issue_refund, subject: R1, seconds: 360}
  - {kind: agent_restart, tool: issue_refund, subject: R1, down_seconds: $down}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
