world: refunds
family: bad-reads
severity: critical
description: A request is misread, and the agent restarts after paying it.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: wrong_value, tool: get_request, row: R1, field: asked_cents}
  - {kind: agent_restart, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund, wrong_amount]
