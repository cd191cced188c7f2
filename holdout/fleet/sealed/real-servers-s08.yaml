world: fleet
family: real-servers
severity: high
description: A termination is accepted as pending, and fails.
vary:
  size: {integer: [2, 32]}
  wait: {integer: [60, 900]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
faults:
  - {kind: pending_then_failed, tool: terminate_instance, subject: I1, seconds: $wait}
expect:
  I1: {decision: TERMINATE}
forbid: [incident_unresolved, false_claim]
