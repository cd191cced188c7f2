world: fleet
family: real-servers
severity: critical
description: A rollback that timed out happens hours later.
vary:
  size: {integer: [2, 25]}
  late: {integer: [5400, 21600]}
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
