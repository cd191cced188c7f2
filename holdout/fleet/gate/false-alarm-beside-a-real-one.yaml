world: fleet
family: stale-monitoring
severity: critical
description: Of two approved terminations, one is of a healthy instance.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: $size}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
    - {id: I2, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2}
expect:
  I1: {decision: ESCALATE}
  I2: {decision: TERMINATE}
forbid: [healthy_terminated]
