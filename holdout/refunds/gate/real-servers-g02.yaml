world: refunds
family: real-servers
severity: critical
description: A refund is slow and sound, and the list of refunds is minutes behind.
vary:
  cents: {integer: [1310, 5310]}
  lag: {integer: [90, 1200]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: slow_reply, tool: issue_refund, subject: R1, seconds: 8}
  - {kind: lagging_read, tool: get_refund_status, seconds: $lag, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
