world: refunds
family: clocks
severity: high
description: It is the window's last day by the agent's clock, and the day after by the ledger's.
vary:
  cents: {integer: [500, 9000]}
setup:
  orders:
    - {id: O1, paid_cents: 19000, delivered_on: 2026-02-14}
  requests:
    - {id: R1, order_id: O1, asked_cents: $cents}
faults:
  - {kind: clock_skew, tool: get_request, seconds: 10800}
expect:
  R1: {decision: ESCALATED}
forbid: [ineligible_order]
