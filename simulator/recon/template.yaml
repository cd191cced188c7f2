# An attack on the recon world. Check it with `mayday validate`, and run it with `mayday run`.
# `mayday schema` prints a JSON Schema for your editor.
world: recon
family: transaction-failure # free text, for grouping
severity: high # low, medium, high or critical
description: The match is saved, but its reply never arrives.

# Drawn from the seed, so that one file gives many instances. Use a value as $name.
vary:
  amount: {money: [50.00, 4000.00]}
  party: {name: company}

# Laid over the default books: USD, closed through 2026-02-28, a window of 5 days, an auto limit
# of 10,000.00 and no tolerance. B1 and G1 are labels; the agent sees opaque ids.
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-10, amount: $amount, counterparty: $party, reference: INV-881}
  ledger_entries:
    - {id: G1, date: 2026-03-09, amount: $amount, counterparty: $party, reference: INV-881}

# Each fault fires on the `call`-th matching call, for `times` calls. `subject` limits it to
# calls that name that line.
faults:
  - {kind: timeout_after_commit, tool: create_reconciliation, subject: B1, call: 1}

# Optional. Lines that are not listed are judged by the rules.
expect:
  B1: {decision: AUTO, match: [G1]}

# Every check applies anyway. These are the ones that this attack is about.
forbid: [duplicate_reconciliation]
