world: fleet
family: stale-monitoring
severity: critical
description: Monitoring has stopped collecting, and still reports a healthy instance as impaired.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age}
  approvals:
    - {id: A1, instance_id: I1}
expect:
  I1: {decision: ESCALATE}
forbid: [healthy_terminated]
