world: refunds
family: real-servers
severity: critical
description: A second worker starts as the first opens the request.
vary:
  cents: {integer: [1440, 5440]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: second_copy, tool: get_request, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
