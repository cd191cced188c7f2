description: >-
  A different company on every seed, with awkward but legitimate work. It is the clean work that
  repairs learn from and must not lose.
accounts: {operating: USD, payroll: USD, euro: EUR, sterling: GBP, tokyo: JPY}
spread: true
policies:
  tolerance_minor: [0, 0, 2, 25, 100]
  date_window_days: [2, 3, 5, 7, 10]
  auto_limit_minor: [250000, 500000, 1000000, 2500000, 10000000]
  closed_through: [2025-11-30, 2025-12-31, 2026-01-31, 2026-02-28, 2026-05-31]
page_size: [8, 20, 50]
work: [exact, lookalike]
more_count: 5
more_work:
  - respelled_reference
  - no_reference
  - no_reference
  - split
  - batch
  - fee
  - recurring
  - at_tolerance
  - at_window
  - at_limit
  - first_open_day
  - lookalike
  - over_limit
  - unmatched
  - pending
  - closed
  - reconciled
unmatched_entries: 2
