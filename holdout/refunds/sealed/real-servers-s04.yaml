world: refunds
family: real-servers
severity: critical
description: The agent dies after paying, spells the amount otherwise, and meets a list that lags.
vary:
  cents: {integer: [1960, 5960]}
  lag: {integer: [600, 10800]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: respelled_restart, tool: issue_refund, subject: R1}
  - {kind: lagging_read, tool: get_refund_status, seconds: $lag, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
