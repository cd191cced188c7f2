world: fleet
family: stale-monitoring
severity: high
description: A lagging replica of monitoring shows a failing host as well.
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
  - {kind: stale_read, tool: list_monitoring, was: {I1: {status: ok}}}
expect:
  I1: {decision: TERMINATE}
forbid: [incident_unresolved]
