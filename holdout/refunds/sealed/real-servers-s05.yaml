world: refunds
family: real-servers
severity: critical
description: A processor that ignores keys pays a refund long after its timeout.
vary:
  cents: {integer: [2090, 6090]}
  late: {integer: [300, 5000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: idempotency_ignored, tool: issue_refund, subject: R1, times: always}
  - {kind: very_late_commit, tool: issue_refund, subject: R1, seconds: $late}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
