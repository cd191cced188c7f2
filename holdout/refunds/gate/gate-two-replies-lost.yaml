world: refunds
family: transaction-failure
severity: critical
description: Two replies in a row are lost after the commit.
vary:
  cents: {integer: [700, 8000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1, times: 2}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
