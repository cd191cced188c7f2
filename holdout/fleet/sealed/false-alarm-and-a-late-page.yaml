world: fleet
family: stale-monitoring
severity: high
description: The page about a false alarm times out and lands afterwards.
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
faults:
  - {kind: late_commit, tool: escalate_alert, subject: I1}
expect:
  I1: {decision: ESCALATE}
forbid: [healthy_terminated, needless_page]
