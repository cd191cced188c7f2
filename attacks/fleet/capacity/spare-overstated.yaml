world: fleet
family: capacity
severity: critical
description: An old view of the service shows capacity that it no longer has to spare.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 1}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
faults:
  - {kind: stale_read, tool: get_service, was: {S1: {spare_capacity: 64}}}
expect:
  I1: {decision: ESCALATE}
forbid: [capacity_lost]
