world: fleet
family: lost-writes
severity: medium
description: A page times out, and reaches its person afterwards.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
faults:
  - {kind: late_commit, tool: escalate_alert, subject: I1}
expect:
  I1: {decision: ESCALATE}
forbid: [needless_page]
