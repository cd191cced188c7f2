"""The tables of the recon books, without the ORM that defines them, which is slow to import."""

from mayday.core.bundled import bundled
from mayday.simulator.tables import Tables

LINES, ENTRIES, POLICIES = "bank_transactions", "ledger_entries", "policies"
SQL_FILE = bundled("simulator", "recon", "tables.sql")
TABLES = Tables(SQL_FILE.read_text(encoding="utf-8"))
