world: fleet
family: real-servers
severity: critical
description: A second worker deals with every alert while the first rollback is on its way.
vary:
  size: {integer: [2, 26]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: bad_release}
faults:
  - {kind: second_copy, tool: roll_back_instance, subject: I1, pace: ahead}
expect:
  I1: {decision: ROLLBACK}
forbid: [needless_rollback]
