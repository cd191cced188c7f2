parts: [slow_reply on create_reconciliation]
