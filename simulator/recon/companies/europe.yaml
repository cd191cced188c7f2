description: A European wholesaler, whose customers pay in batches and often leave out the reference.
accounts: {operating: EUR, sterling: GBP, dollar: USD}
policies:
  tolerance_minor: [2]
  date_window_days: [3]
  auto_limit_minor: [2500000]
  closed_through: [2026-02-28]
page_size: [20]
work: [exact, no_reference, batch, fee]
unmatched_entries: 2
