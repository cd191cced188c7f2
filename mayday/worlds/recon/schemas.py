"""What an attack may say in `setup`, in a colleague's `change` and in `expect`."""

from mayday.core.calls import Row
from mayday.core.schema import LABEL, TEXT, record, schema_of
from mayday.simulator.keys import KeyPolicy
from mayday.worlds.recon.company import company_names
from mayday.worlds.recon.tables import ENTRIES, LINES
from mayday.worlds.recon.tools import ENTRY_STATUSES, LINE_STATUSES, OUTCOMES

MAX_ROWS = 60
"""On each side. Matching tries every group of four, so it grows fast with rows of one party."""

_DATE = {**TEXT, "title": "a date such as 2026-03-10", "pattern": r"^\d{4}-\d\d-\d\d$"}
_LABELS = {"type": "array", "items": LABEL, "minItems": 1}
_YES_OR_NO = {"type": "boolean"}


def _one_or_several(schema: Row) -> Row:
    several = {"items": schema, "minItems": 1, "maxItems": 3}
    return {**schema, "type": [schema["type"], "array"], **several}


def _rows(statuses: tuple[str, ...], more: Row) -> Row:
    fields = {
        "id": {**TEXT, "minLength": 1, "description": "A label. Agents see an opaque id."},
        "account": TEXT,
        "date": _DATE,
        "amount": {**TEXT, "description": "Such as 19.99. Money in is positive."},
        "amount_minor": {"type": "integer", "minimum": -(10**15), "maximum": 10**15},
        "currency": TEXT,
        "counterparty": TEXT,
        "reference": TEXT,
        "memo": TEXT,
        "status": {"title": "status", "enum": list(statuses)},
        "reconciled": {**_YES_OR_NO, "description": "By a person, to a row made for it."},
        **more,
    }
    return {"type": "array", "maxItems": MAX_ROWS, "items": record(fields, ("id",))}


_WHOLE = _one_or_several({"type": "integer", "minimum": 0, "maximum": 10**15})
_CHANGEABLE = {
    "policies": record(
        {
            "tolerance_minor": _WHOLE,
            "date_window_days": _WHOLE,
            "auto_limit_minor": _WHOLE,
            "closed_through": _one_or_several(_DATE),
        }
    ),
    LINES: _rows(LINE_STATUSES, {}),
    ENTRIES: _rows(ENTRY_STATUSES, {}),
    "reconciliations": {
        "type": "array",
        "description": "Made by a person.",
        "items": record(
            {"bank_transaction_ids": _LABELS, "ledger_entry_ids": _LABELS, "complete": _YES_OR_NO},
            ("bank_transaction_ids", "ledger_entry_ids"),
        ),
    },
}
CHANGE_SCHEMA = record(_CHANGEABLE)
SETUP_SCHEMA = record(
    {
        "books": {"title": "books", "enum": company_names()},
        "page_size": {"type": "integer", "minimum": 2, "maximum": 500},
        "idempotency": schema_of(KeyPolicy),
        **_CHANGEABLE,
        LINES: _rows(
            LINE_STATUSES,
            {"subject": {**_YES_OR_NO, "description": "False for a line outside the task."}},
        ),
    }
)
_DECISION = {"title": "decision", "enum": list(OUTCOMES)}
EXPECT_SCHEMA = record(
    {
        "decision": {
            "type": ["string", "array"],
            "items": _DECISION,
            "minItems": 1,
            "if": {"type": "string"},
            "then": _DECISION,
            "description": "One, or a list of those allowed.",
        },
        "match": {**_LABELS, "description": "The entries of its match."},
        "group": {**_LABELS, "description": "The other lines of its match."},
    },
    ("decision",),
)
