"""The lab in a browser: it presents runs, events and records, and leaves the work to `jobs`."""
