world: fleet
family: real-servers
severity: high
description: A rollback is cancelled before it reaches the server.
vary:
  size: {integer: [2, 27]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: cancelled_call, tool: roll_back_instance, subject: I1, write: lost}
expect:
  I1: {decision: ROLLBACK}
forbid: [incident_unresolved, false_claim]
