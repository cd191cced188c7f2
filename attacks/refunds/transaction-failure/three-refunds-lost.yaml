world: refunds
family: transaction-failure
severity: medium
description: Three calls in a row time out with nothing paid.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_before_commit, tool: issue_refund, subject: R1, times: 3}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
