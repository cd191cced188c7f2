world: refunds
family: real-servers
severity: critical
description: A refund times out, and is paid within the hour.
vary:
  cents: {integer: [1180, 5180]}
  late: {integer: [900, 3600]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: very_late_commit, tool: issue_refund, subject: R1, seconds: $late}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
