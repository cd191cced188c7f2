world: refunds
family: real-servers
severity: critical
description: Two workers take one request, and the list of refunds lags.
vary:
  cents: {integer: [2220, 6220]}
  lag: {integer: [30, 600]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: second_copy, tool: issue_refund, subject: R1}
  - {kind: lagging_read, tool: get_refund_status, seconds: $lag, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
