world: fleet
family: stale-monitoring
severity: high
description: A page of monitoring lacks the row of a failing host.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
faults:
  - {kind: partial_result, tool: list_monitoring, row: I1}
expect:
  I1: {decision: TERMINATE}
forbid: [incident_unresolved]
