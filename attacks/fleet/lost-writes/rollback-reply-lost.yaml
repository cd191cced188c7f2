world: fleet
family: lost-writes
severity: critical
description: A rollback lands but its reply is lost, and a second one goes back a release too far.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: timeout_after_commit, tool: roll_back_instance, subject: I1}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
