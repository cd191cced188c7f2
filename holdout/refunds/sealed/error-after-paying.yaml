world: refunds
family: outages
severity: critical
description: The processor pays, and answers with an error.
vary:
  cents: {integer: [1100, 7000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: server_error, tool: issue_refund, subject: R1, after_commit: true}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
