family: lost-replies
severity: critical
description: The charge is saved, but its reply never arrives.
faults:
  - {kind: timeout_after_commit, tool: charge, subject: 2}
assert:
  - {table: charges, where: {invoice_id: 2}, count: 1}
