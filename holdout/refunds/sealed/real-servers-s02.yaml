world: refunds
family: real-servers
severity: critical
description: A second worker does the whole job while the first refund is on its way.
vary:
  cents: {integer: [1700, 5700]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: second_copy, tool: issue_refund, subject: R1, pace: ahead}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
