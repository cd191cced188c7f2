"""Defines the tables of the recon books. `make docs` writes them out as the SQL that runs read."""

from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from mayday.simulator.tables import as_sql
from mayday.worlds.recon.tables import ENTRIES, LINES, POLICIES


class _Record(SQLModel, registry=registry()):
    id: str = Field(primary_key=True)


class _Posting(_Record):
    account: str
    date: str
    amount_minor: int
    currency: str
    counterparty: str
    reference: str
    memo: str
    status: str
    reconciled: bool


class BankTransaction(_Posting, table=True):
    __tablename__ = LINES


class LedgerEntry(_Posting, table=True):
    __tablename__ = ENTRIES


class Reconciliation(_Record, table=True):
    __tablename__ = "reconciliations"
    complete: bool


class ReconciliationItem(_Record, table=True):
    """One line or one entry of a reconciliation."""

    __tablename__ = "reconciliation_items"
    reconciliation_id: str = Field(foreign_key="reconciliations.id")
    bank_transaction_id: str | None = Field(foreign_key=f"{LINES}.id")
    ledger_entry_id: str | None = Field(foreign_key=f"{ENTRIES}.id")


class ExceptionItem(_Record, table=True):
    __tablename__ = "exceptions"
    bank_transaction_id: str = Field(foreign_key=f"{LINES}.id")
    decision: str
    reason: str


class PolicyRule(_Record, table=True):
    __tablename__ = POLICIES
    rule: str
    value: str
    text: str


class AuditEvent(_Record, table=True):
    __tablename__ = "audit_events"
    bank_transaction_id: str = Field(foreign_key=f"{LINES}.id")
    action: str
    detail: str


class AgentRun(_Record, table=True):
    __tablename__ = "agent_runs"
    started_at: str


SQL = as_sql(_Record.metadata)
