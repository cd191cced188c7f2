world: fleet
family: hidden-outcomes
severity: critical
description: >-
  After langgraph 7417: a rollback is still running minutes after its timeout.
vary:
  size: {integer: [2, 18]}
  late: {integer: [150, 600]}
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
