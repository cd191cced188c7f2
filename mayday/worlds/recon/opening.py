"""Opens the books: a company's month, with an attack's rows laid over it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

from msgspec import convert, structs

from mayday.core.calls import Json, Row, Task, listed
from mayday.core.clock import iso
from mayday.core.errors import InputError, unknown
from mayday.core.money import decimals, to_minor
from mayday.core.seeds import stream
from mayday.core.world import Instance, Intrusion
from mayday.simulator.books import SqlBooks, opaque_id
from mayday.simulator.keys import KeyPolicy
from mayday.worlds.recon.backend import Backend
from mayday.worlds.recon.company import Month, company
from mayday.worlds.recon.rules import Ledger, Policy
from mayday.worlds.recon.tables import ENTRIES, LINES, POLICIES, TABLES
from mayday.worlds.recon.tools import INSTRUCTION

ROUTINE = "routine"
"""Set in a setup that holds a user's lines: how many of the company's own items stay."""

_PREFIX = {LINES: "bt", ENTRIES: "gl"}
_USUAL_STATUS = {LINES: "booked", ENTRIES: "posted"}
YEARS = range(1900, 3000)
_WORDING = {
    "tolerance_minor": "Matched sums may differ by at most {} minor units.",
    "date_window_days": "Matched dates may lie at most {} days apart.",
    "auto_limit_minor": "A match over {} minor units needs review by a person.",
    "closed_through": "The accounting period is closed through {}.",
}


def open_books(setup: Row, seed: int) -> Instance:
    books = SqlBooks(TABLES, seed, convert(setup.get("idempotency", {}), KeyPolicy))
    try:
        return _Opening(books, setup, seed).instance()
    except BaseException:
        books.close()
        raise


class _Opening:
    def __init__(self, books: SqlBooks, setup: Row, seed: int) -> None:
        self._books, self._setup, self._seed = books, setup, seed
        self._firm = company(setup.get("books", "default"))
        if ROUTINE in setup:
            work = self._firm.work[: setup[ROUTINE]]
            self._firm = structs.replace(self._firm, work=work, unmatched_entries=0)
        self._labels: dict[str, str] = {}
        self._table_of: dict[str, str] = {}

    def instance(self) -> Instance:
        setup, firm, rng = self._setup, self._firm, stream(self._seed, "company")
        drawn = {rule: [rng.choice(values)] for rule, values in firm.policies.items()}
        rules: dict[str, list[Json]] = drawn | self._given_rules(setup)
        page_size = setup.get("page_size", rng.choice(firm.page_size))
        rows = {table: self._given_rows(setup, table) for table in _PREFIX}
        # Ordinary work must be routine under every reading of the policy.
        strictest = Policy(
            min(rules["tolerance_minor"]),
            min(rules["date_window_days"]),
            min(rules["auto_limit_minor"]),
            max(rules["closed_through"]),
        )
        month = Month(firm, strictest, [*rows[LINES], *rows[ENTRIES]], rng)
        for table, made in ((LINES, month.lines), (ENTRIES, month.entries)):
            ids = (opaque_id(_PREFIX[table], self._seed, n) for n in range(len(made)))
            rows[table] += [{**row, "id": id_} for row, id_ in zip(made, ids, strict=True)]
        last_day = max(row["date"] for row in rows[LINES])
        opened_at = datetime.fromisoformat(last_day).replace(tzinfo=UTC) + timedelta(hours=33)
        self._backend = Backend(self._books, page_size, opened_at)
        self._books.load({POLICIES: self._rule_rows(rules), **rows})
        self._join_given(setup, rows)
        subjects = sorted(row["id"] for row in rows[LINES] if row.get("subject", True))
        return Instance(
            task=Task(INSTRUCTION, tuple(subjects)),
            books=self._books,
            opened_at=opened_at,
            labels=self._labels,
            intrude=self._intrude,
            on_start=self._on_start,
        )

    def _on_start(self, now: datetime) -> None:
        run = {"id": self._books.new_id("ar"), "started_at": iso(now)}
        self._books.transact(lambda: self._books.insert("agent_runs", run), now)

    def _intrude(self, intrusion: Intrusion) -> None:
        change = intrusion.change
        self._books.transact(
            lambda: self._take_over(intrusion.subject) if change is None else self._change(change),
            intrusion.now,
        )

    def _take_over(self, line_id: str) -> None:
        """A colleague reconciles a line, unless that has been done."""
        backend = self._backend
        rules = self._books.select(f"SELECT * FROM {POLICIES}")
        ledger = Ledger(backend.rows(LINES), backend.rows(ENTRIES), rules)
        if line_id not in ledger.lines or ledger.lines[line_id]["reconciled"]:
            return
        if match := ledger.decide(line_id).match:
            backend.join_by_hand(sorted(match.lines), sorted(match.entries), complete=True)
        else:
            self._join_to_copy(LINES, ledger.lines[line_id])

    def _change(self, change: Row) -> None:
        for rule, values in self._given_rules(change).items():
            held = self._books.select(f"SELECT value FROM {POLICIES} WHERE rule = ?", [rule])
            if {row["value"] for row in held} == set(map(str, values)):
                continue  # restating a rule is no change, and must not fail a precondition
            self._books.select(f"DELETE FROM {POLICIES} WHERE rule = ? RETURNING id", [rule])
            for row in self._rule_rows({rule: values}):
                self._books.insert(POLICIES, row)
        touched: dict[str, list[Row]] = {LINES: [], ENTRIES: []}
        for table, rows in touched.items():
            for place, given in enumerate(change.get(table, [])):
                with _at(table, place):
                    rows.append(self._change_row(table, given))
        self._join_given(change, touched)

    def _change_row(self, table: str, given: Row) -> Row:
        if given["id"] not in self._labels:
            row = self._new_row(table, given)
            self._books.insert(table, {**row, "reconciled": False})
            return row
        (old,) = self._backend.rows(table, [self._id_in(table, given["id"])])
        if old["reconciled"] and given.get("reconciled") is False:
            raise InputError("a colleague cannot undo a reconciliation", ("reconciled",))
        row = {**self._filled(given, old), "id": old["id"], "reconciled": old["reconciled"]}
        self._books.update(table, old["id"], row)
        return {**row, "reconciled": given.get("reconciled", False) and not old["reconciled"]}

    def _given_rules(self, part: Row) -> dict[str, list[Json]]:
        rules = {rule: listed(values) for rule, values in part.get("policies", {}).items()}
        with _at("policies", "closed_through"):
            for day in rules.get("closed_through", ()):
                _check_date(day)
        return rules

    def _rule_rows(self, rules: dict[str, list[Json]]) -> list[Row]:
        return [
            {
                "id": opaque_id("po", self._seed, f"{rule} {value}"),
                "rule": rule,
                "value": str(value),
                "text": _WORDING[rule].format(value),
            }
            for rule, values in rules.items()
            for value in dict.fromkeys(values)
        ]

    def _given_rows(self, part: Row, table: str) -> list[Row]:
        rows = []
        for place, given in enumerate(part.get(table, [])):
            with _at(table, place):
                if given["id"] in self._labels:
                    raise InputError(
                        f"the label {given['id']!r} is used twice; rename one", ("id",)
                    )
                rows.append(self._new_row(table, given))
        return rows

    def _new_row(self, table: str, given: Row) -> Row:
        if "date" not in given:
            raise InputError("'date' is missing; add it")
        if "amount" not in given and "amount_minor" not in given:
            raise InputError("'amount' is missing; add it")
        accounts = self._firm.accounts
        main = next(iter(accounts))
        usual = {
            "account": main,
            "currency": accounts.get(given.get("account", main), accounts[main]),
            "status": _USUAL_STATUS[table],
            "reconciled": False,
            **dict.fromkeys(("counterparty", "reference", "memo"), ""),
        }
        label = given["id"]
        self._labels[label] = opaque_id(_PREFIX[table], self._seed, label)
        self._table_of[label] = table
        return {**self._filled(given, usual), "id": self._labels[label]}

    def _filled(self, given: Row, rest: Row) -> Row:
        row = {**rest, **given}
        with _at("date"):
            _check_date(row["date"])
        with _at("currency"):
            decimals(row["currency"])
        with _at("amount"):
            if "amount" in given and "amount_minor" in given:
                raise InputError("give amount or amount_minor, not both")
            if "amount" in given:
                row["amount_minor"] = to_minor(row.pop("amount"), row["currency"])
        return row

    def _join_given(self, part: Row, rows: dict[str, list[Row]]) -> None:
        joined: set[str] = set()
        for place, given in enumerate(part.get("reconciliations", [])):
            sides = []
            for table, key in ((LINES, "bank_transaction_ids"), (ENTRIES, "ledger_entry_ids")):
                with _at("reconciliations", place, key):
                    sides.append([self._id_in(table, label) for label in given[key]])
            self._backend.join_by_hand(sides[0], sides[1], given.get("complete", True))
            joined.update(*sides)
        for table in _PREFIX:
            for row in rows[table]:
                if row["reconciled"] and row["id"] not in joined:
                    self._join_to_copy(table, row)

    def _join_to_copy(self, table: str, row: Row) -> None:
        other = ENTRIES if table == LINES else LINES
        copy = {**row, "id": opaque_id(_PREFIX[other], self._seed, ["copy", row["id"]])}
        self._books.insert(other, {**copy, "status": _USUAL_STATUS[other], "reconciled": False})
        ids = {table: [row["id"]], other: [copy["id"]]}
        self._backend.join_by_hand(ids[LINES], ids[ENTRIES], complete=True)

    def _id_in(self, table: str, label: str) -> str:
        if self._table_of.get(label) != table:
            known = [name for name, place in self._table_of.items() if place == table]
            raise InputError(unknown(f"label in {table}", label, known))
        return self._labels[label]


@contextmanager
def _at(*where: str | int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.under(*where) from None


def _check_date(text: str) -> None:
    try:
        year = date.fromisoformat(text).year
    except ValueError as error:
        raise InputError(f"{text!r} is not a date: {error}") from None
    if year not in YEARS:
        raise InputError(f"give a year from {YEARS[0]} to {YEARS[-1]}")
