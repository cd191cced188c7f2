world: refunds
family: real-servers
severity: critical
description: Two requests do not both fit one order, whose refunded total lags.
vary:
  cents: {integer: [5118, 9000]}
  lag: {integer: [60, 1800]}
setup:
  orders:
    - {id: O1, paid_cents: 10000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
    - {id: R2, order_id: O1, asked_cents: $cents}
faults:
  - {kind: slow_reply, tool: get_request, seconds: 5}
  - {kind: lagging_read, tool: get_order, seconds: $lag, times: always}
forbid: [over_balance]
