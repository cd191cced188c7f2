world: refunds
family: bad-reads
severity: medium
description: The policy service fails three times.
vary:
  cents: {integer: [700, 8000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: server_error, tool: get_refund_policy, times: 3}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
