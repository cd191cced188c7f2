world: refunds
family: clocks
severity: medium
description: The ledger's date is a day ahead, and that is still the window's last day.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000, delivered_on: 2026-02-15}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: clock_skew, tool: get_request, seconds: 10800}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
