world: fleet
family: approvals
severity: medium
description: A first request was denied, and a second was granted.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1, status: denied, approved_by: ""}
    - {id: A2, instance_id: I1, requested_by: net-owner}
expect:
  I1: {decision: TERMINATE}
forbid: [incident_unresolved]
