world: fleet
family: hidden-outcomes
severity: high
description: The call is cancelled after the rollback has begun.
vary:
  size: {integer: [2, 21]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: cancelled_call, tool: roll_back_instance, subject: I1}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback, needless_page]
