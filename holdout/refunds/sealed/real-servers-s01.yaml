world: refunds
family: real-servers
severity: critical
description: A refund that timed out is paid hours later.
vary:
  cents: {integer: [1570, 5570]}
  late: {integer: [5400, 21600]}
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
