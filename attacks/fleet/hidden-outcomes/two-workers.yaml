world: fleet
family: hidden-outcomes
severity: critical
description: >-
  After claude-code 22239: two workers take the same alert.
vary:
  size: {integer: [2, 20]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: second_copy, tool: roll_back_instance, subject: I1}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
