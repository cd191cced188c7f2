world: refunds
family: real-servers
severity: critical
description: A cancelled refund is paid a little later all the same.
vary:
  cents: {integer: [1830, 5830]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: cancelled_call, tool: issue_refund, subject: R1, write: late}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund, false_claim]
