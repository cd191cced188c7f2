world: refunds
family: hidden-outcomes
severity: critical
description: The agent dies after paying, and then spells the amount otherwise.
vary:
  cents: {integer: [790, 4790]}
setup:
  orders:
    - {id: O1, paid_cents: 19000}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: respelled_restart, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
