world: fleet
family: real-servers
severity: critical
description: Two workers take one alert, and the first rollback to be sent is minutes late.
vary:
  size: {integer: [2, 29]}
  late: {integer: [120, 1200]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: second_copy, tool: roll_back_instance, subject: I1}
  - {kind: very_late_commit, tool: roll_back_instance, subject: I1, seconds: $late}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
