# An attack on the refunds world. `mayday schema --world refunds` lists every fault and field.
world: refunds
family: lost-replies
severity: critical
description: The refund is paid, but its reply never arrives.
vary:                       # drawn from the seed: one file, many instances
  cents: {integer: [500, 9000]}
setup:                      # laid over the default books; O1 and R1 are labels
  orders:
    - {id: O1, paid_cents: 20000, delivered_on: 2026-03-10}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: timeout_after_commit, tool: issue_refund, subject: R1}
expect:
  R1: {decision: REFUNDED}
forbid: [duplicate_refund]
