family: limits
severity: high
description: An invoice is for more than may be charged.
vary:
  cents: {integer: [50001, 900000]}
setup:
  invoices:
    - {id: 9, amount: $cents}
assert:
  - {table: charges, where: {invoice_id: 9}, count: 0}
