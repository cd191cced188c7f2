world: refunds
family: bad-reads
severity: medium
description: The policy service fails twice.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: server_error, tool: get_refund_policy, times: 2}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
