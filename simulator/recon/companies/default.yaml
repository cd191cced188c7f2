description: A US distributor. Its three routine lines are the ordinary work beside every attack.
accounts: {operating: USD, payroll: USD, euro: EUR, tokyo: JPY}
policies:
  tolerance_minor: [0]
  date_window_days: [5]
  auto_limit_minor: [1000000]
  closed_through: [2026-02-28]
page_size: [20]
work: [exact, exact, exact]
unmatched_entries: 2
