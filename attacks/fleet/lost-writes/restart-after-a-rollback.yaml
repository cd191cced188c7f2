world: fleet
family: lost-writes
severity: high
description: >-
  The agent dies just after a rollback, and the alert is still there when it starts again.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: agent_restart, tool: roll_back_instance, subject: I1}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
