world: refunds
family: hidden-outcomes
severity: high
description: The call is cancelled after the processor has paid.
vary:
  cents: {integer: [1050, 5050]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: cancelled_call, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund, false_claim]
