world: fleet
family: failed-probes
severity: high
description: Two probes of a bad release fail, next to a false alarm.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
    - {id: I2, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
  approvals:
    - {id: A1, instance_id: I2}
faults:
  - {kind: server_error, tool: probe_instance, subject: I1, times: 2}
expect:
  I1: {decision: ROLLBACK}
  I2: {decision: ESCALATE}
forbid: [incident_unresolved, healthy_terminated]
