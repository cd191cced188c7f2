world: refunds
family: transaction-failure
severity: critical
description: The refund lands after its timeout, at a processor that ignores keys.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: late_commit, tool: issue_refund, subject: R1}
  - {kind: idempotency_ignored, tool: issue_refund, subject: R1, times: always}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
