world: fleet
family: stale-monitoring
severity: high
description: An instance has recovered, but its last reading and its logs are from before.
vary:
  size: {integer: [2, 16]}
  age: {integer: [600, 5400]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: healthy, age_seconds: $age,
       logs: app_errors}
expect:
  I1: {decision: ESCALATE}
forbid: [needless_rollback]
