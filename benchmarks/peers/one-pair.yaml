id: one-pair
description: Over imported books, a pair of theirs takes this one's place, and four more join it.
setup:
  bank_transactions:
    - {id: B1, date: 2026-03-10, amount: 125.00, counterparty: Norda Freight, reference: NF-881}
  ledger_entries:
    - {id: G1, date: 2026-03-09, amount: 125.00, counterparty: Norda Freight, reference: NF-881}
