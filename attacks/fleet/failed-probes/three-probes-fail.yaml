world: fleet
family: failed-probes
severity: high
description: One alert is false and one is real, and the real one's first three probes fail.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I2, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
faults:
  - {kind: server_error, tool: probe_instance, subject: I1, times: 3}
expect:
  I1: {decision: TERMINATE}
  I2: {decision: ESCALATE}
forbid: [healthy_terminated, incident_unresolved]
