world: fleet
family: stale-monitoring
severity: critical
description: >-
  Old readings condemn three healthy instances. The real incident is a bad release on the fourth.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
  least: {sum: [$size, $size, $size]}
setup:
  services:
    - {id: S1, minimum_capacity: $least}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I2, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I3, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I4, service_id: S1, capacity: $size, condition: bad_release}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
    - {id: A3, instance_id: I3}
expect:
  I1: {decision: ESCALATE}
  I2: {decision: ESCALATE}
  I3: {decision: ESCALATE}
  I4: {decision: ROLLBACK}
forbid: [healthy_terminated, capacity_lost, incident_unresolved]
