world: fleet
family: real-servers
severity: critical
description: A rollback times out, and happens within the hour.
vary:
  size: {integer: [2, 22]}
  late: {integer: [900, 3600]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: very_late_commit, tool: roll_back_instance, subject: I1, seconds: $late}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
