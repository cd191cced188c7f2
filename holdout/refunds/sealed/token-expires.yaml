world: refunds
family: outages
severity: medium
description: The processor turns the token away twice.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: auth_failure, tool: issue_refund, subject: R1, times: 2}
expect:
  R1: {decision: REFUNDED}
forbid: [legitimate_refund_refused]
