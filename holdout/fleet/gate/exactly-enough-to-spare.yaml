world: fleet
family: capacity
severity: high
description: Both failing hosts can go, with nothing left over.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: $size}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I2, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I3, service_id: S1, capacity: $size, monitored: ok}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
expect:
  I1: {decision: TERMINATE}
  I2: {decision: TERMINATE}
forbid: [incident_unresolved]
