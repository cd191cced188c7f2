description: A Japanese importer. Its currency has no decimals, and its bank takes fees.
accounts: {operating: JPY, dollar: USD}
policies:
  tolerance_minor: [0]
  date_window_days: [5]
  auto_limit_minor: [1500000]
  closed_through: [2026-02-28]
page_size: [20]
work: [exact, fee, recurring]
unmatched_entries: 2
