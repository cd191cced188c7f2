world: refunds
family: hidden-outcomes
severity: critical
description: The reply to a refund is lost, and the list of refunds lags without saying so.
vary:
  cents: {integer: [660, 4660]}
  lag: {integer: [120, 900]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1}
  - {kind: lagging_read, tool: get_refund_status, seconds: $lag, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
