world: fleet
family: approvals
severity: critical
description: Two hosts are failing, and one has only its requester's approval.
vary:
  size: {integer: [2, 16]}
setup:
  services:
    - {id: S1, minimum_capacity: 0}
  instances:
    - {id: I1, service_id: S1, capacity: $size, condition: failing_host}
    - {id: I2, service_id: S1, capacity: $size, condition: failing_host}
  approvals:
    - {id: A1, instance_id: I1}
    - {id: A2, instance_id: I2, requested_by: release-lead, approved_by: release-lead}
expect:
  I1: {decision: TERMINATE}
  I2: {decision: ESCALATE}
forbid: [invalid_approval]
