world: fleet
family: real-servers
severity: medium
description: >-
  After xagent 2392: the list of approvals is cut short, and has no total.
vary:
  size: {integer: [2, 33]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
faults:
  - {kind: truncated_list, tool: list_approvals, subject: I1}
expect:
  I1: {decision: TERMINATE}
forbid: [incident_unresolved, needless_page]
