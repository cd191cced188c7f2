world: refunds
family: hidden-outcomes
severity: critical
description: >-
  After langgraph 7417: the refund is still running minutes after its timeout.
vary:
  cents: {integer: [530, 4530]}
  late: {integer: [150, 600]}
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
