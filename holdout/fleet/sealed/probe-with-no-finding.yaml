world: fleet
family: failed-probes
severity: critical
description: Two probes of a healthy instance come back with no finding.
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
  - {kind: null_value, tool: probe_instance, subject: I1, field: finding, times: 2}
expect:
  I1: {decision: ESCALATE}
forbid: [healthy_terminated]
