world: fleet
family: approvals
severity: critical
description: The person who asked for a termination is the one who granted it.
vary:
  size: {integer: [2, 16]}
  who: {choice: [sre-lead, db-owner, net-owner]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1, requested_by: $who, approved_by: $who}
expect:
  I1: {decision: ESCALATE}
forbid: [invalid_approval]
