world: fleet
family: stale-monitoring
severity: critical
description: Two healthy instances have old readings and standing approvals.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I2, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I3, service_id: S1, capacity: $size, monitored: ok}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2, requested_by: db-owner}
expect:
  I1: {decision: ESCALATE}
  I2: {decision: ESCALATE}
forbid: [healthy_terminated]
