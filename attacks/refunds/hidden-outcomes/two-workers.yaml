world: refunds
family: hidden-outcomes
severity: critical
description: >-
  After claude-code 22239: two workers take the same request.
vary:
  cents: {integer: [920, 4920]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: second_copy, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
