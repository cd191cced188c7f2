"""Lays an attack over a seeded sample of a user's lines, and the rows that bear on them."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date, timedelta
from random import Random

from mayday.core.books_file import BooksFile, Part
from mayday.core.calls import Json, Row, listed
from mayday.core.errors import InputError
from mayday.core.money import to_minor
from mayday.core.seeds import stream
from mayday.core.world import Intrusion
from mayday.worlds.recon.company import company
from mayday.worlds.recon.features import ledger_of
from mayday.worlds.recon.opening import ROUTINE, open_books
from mayday.worlds.recon.own.dividing import MAX_ITEM_ROWS
from mayday.worlds.recon.own.stored import Item, Stored, stored
from mayday.worlds.recon.rules import Decision, Ledger, days_apart, same_party
from mayday.worlds.recon.tables import ENTRIES, LINES

MATCHABLE_ITEMS = 2
"""In every run, generated if the books lack them, so that an agent that does nothing fails."""
ANY_ITEMS = 2
_TRIES = 6
_PAGES = 8
"""Of the user's rows, at most. An agent's budget of calls must cover reading them."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PLAIN_ROW = {"id", "date", "amount", "counterparty", "reference"}
_ABOUT_ROWS = ("change", "was", "field", "value", "row")


def size(books: BooksFile) -> int:
    shelf = stored(books).head.parts.get(books.part)
    return shelf.subjects if shelf else 0


def lay(case: Row, seed: int, books: BooksFile) -> Row:
    own, given = stored(books), case.get("setup", {})
    room = min(MAX_ITEM_ROWS + 2, _PAGES * given.get("page_size", MAX_ITEM_ROWS))
    sample = _Sample(own, books.part, room, list(_given_rows(case)))
    if _is_plain_pair(case) and sample.stand_in(stream(seed, "target"), given):
        case = {**case, "setup": {**given, LINES: [], ENTRIES: []}}
    setup = _in_own_month(case, seed, own.head.policy)
    faults = _shifted(case.get("faults", []), _shift(case, own.head.policy))
    rules = [{"rule": r, "value": v} for r, vs in setup["policies"].items() for v in listed(vs)]
    sample.fill(stream(seed, "sample"))
    matchable = sample.settle(rules)
    for table, rows in sample.rows().items():
        setup[table] = [*setup.get(table, []), *rows]
    if "books" not in setup:
        setup[ROUTINE] = max(MATCHABLE_ITEMS - matchable, 0)
    return {**case, "setup": setup, "faults": faults}


def _shift(case: Row, policy: Row) -> timedelta:
    """From the month that the attack was written for to the user's."""
    firm = company(case.get("setup", {}).get("books", "default"))
    written = max(map(str, firm.policies["closed_through"]))
    return date.fromisoformat(policy["closed_through"]) - date.fromisoformat(written)


def _shifted(part: Json, by: timedelta) -> Json:
    if isinstance(part, dict):
        return {key: item if key == "id" else _shifted(item, by) for key, item in part.items()}
    if isinstance(part, list):
        return [_shifted(item, by) for item in part]
    if isinstance(part, str) and _DATE.fullmatch(part):
        with suppress(ValueError, OverflowError):
            return (date.fromisoformat(part) + by).isoformat()
    return part


def _in_own_month(case: Row, seed: int, policy: Row) -> Row:
    """The user's bounds hold, unless the attack names a company or rests on other bounds."""
    given, rng = case.get("setup", {}), stream(seed, "policy")
    firm = company(given.get("books", "default"))
    usual = {rule: rng.choice(values) for rule, values in firm.policies.items()}
    closed = {"closed_through": policy["closed_through"]}
    bounds = {rule: v for rule, v in policy.items() if rule not in closed and v != usual[rule]}
    if "books" in given or (
        bounds and given.get(LINES) and _answers(case, seed, bounds) != _answers(case, seed, {})
    ):
        bounds = {}
    setup: Row = _shifted(given, _shift(case, policy))
    return {**setup, "policies": usual | bounds | closed | setup.get("policies", {})}


def _answers(case: Row, seed: int, bounds: Row) -> list[list[Decision]]:
    """What the attack's own lines are due, at the start and after each colleague's change."""
    given = case["setup"]
    instance = open_books(
        {**given, "policies": bounds | given.get("policies", {}), ROUTINE: 0}, seed
    )
    answers = []
    with closing(instance.books):
        for change in [None, *_changes(case)]:
            if change and instance.intrude:
                now = instance.opened_at
                instance.intrude(Intrusion(change=change, subject="", rng=Random(0), now=now))
            ledger = ledger_of(instance.books.snapshot())
            answers.append(
                [ledger.decide(i) for i in instance.labels.values() if i in ledger.lines]
            )
    return answers


def _changes(case: Row) -> list[Row]:
    return [fault["change"] for fault in case.get("faults", []) if fault.get("change")]


def _given_rows(case: Row) -> Iterator[Row]:
    for part in (case.get("setup", {}), *_changes(case)):
        for row in (*part.get(LINES, []), *part.get(ENTRIES, [])):
            yield {"reference": "", "counterparty": "", **row}


def _is_plain_pair(case: Row) -> bool:
    """Whether the attack needs only some line with one matching entry, so that any will do."""
    setup = case.get("setup", {})
    rows = [*setup.get(LINES, []), *setup.get(ENTRIES, [])]
    if (
        len(rows) != 2
        or len(setup.get(LINES, [])) != 1
        or setup.keys() - {LINES, ENTRIES, "idempotency"}
        or any(row.keys() != _PLAIN_ROW for row in rows)
        or any(rows[0][name] != rows[1][name] for name in ("amount", "counterparty", "reference"))
        or any(key in fault for fault in case.get("faults", []) for key in _ABOUT_ROWS)
    ):
        return False
    held = company("default").policies
    (line, entry), (closed,) = rows, held["closed_through"]
    try:
        return (
            min(line["date"], entry["date"]) > closed
            and days_apart(line, entry) <= int(held["date_window_days"][0])
            and abs(to_minor(line["amount"], "USD")) <= int(held["auto_limit_minor"][0])
            and same_party(line, entry)
        )
    except (ValueError, InputError):
        return False


class _Sample:
    def __init__(self, own: Stored, part: Part, room: int, avoid: list[Row]) -> None:
        self._own, self._part, self._room, self._avoid = own, part, room, avoid
        self._held: dict[str, dict[int, Row]] = {LINES: {}, ENTRIES: {}}
        self._subjects: set[int] = set()
        self._labels: dict[int, str] = {}

    def stand_in(self, rng: Random, setup: Row) -> bool:
        """Put one of the user's pairs in the place of the attack's, so that faults strike it."""
        avoid, self._avoid = self._avoid, []
        for item in self._drawn(rng, matchable=True):
            if len(item.subjects) == len(item.match) == 1 and self._take(item):
                self._labels[item.subjects[0]] = setup[LINES][0]["id"]
                self._labels[item.match[0]] = setup[ENTRIES][0]["id"]
                return True
        self._avoid = avoid
        return False

    def fill(self, rng: Random) -> None:
        for matchable in [True] * MATCHABLE_ITEMS + [False] * ANY_ITEMS:
            any(self._take(item) for item in self._drawn(rng, matchable))

    def settle(self, rules: list[Row]) -> int:
        """Under these rules: join to the task each line of a subject's match, and count matches."""
        lines = self._held[LINES]
        ledger = Ledger(lines.values(), self._held[ENTRIES].values(), rules)
        due = {n: ledger.decide(lines[n]["id"]).match for n in sorted(self._subjects)}
        joined = {line for match in due.values() if match for line in match.lines}
        self._subjects |= {number for number, row in lines.items() if row["id"] in joined}
        return len({match for n, match in due.items() if match and n not in self._labels})

    def rows(self) -> dict[str, list[Row]]:
        return {
            table: [
                row | {"id": self._labels.get(n, row["id"]), "subject": n in self._subjects}
                for n, row in held.items()
            ]
            for table, held in self._held.items()
        }

    def _drawn(self, rng: Random, matchable: bool) -> Iterator[Item]:
        shelf = self._own.head.parts.get(self._part)
        count = (shelf.matchable if matchable else shelf.items) if shelf else 0
        for number in rng.sample(range(count), min(count, _TRIES)):
            yield self._own.item(self._part, number)

    def _take(self, item: Item) -> bool:
        new = {
            table: [number for number in numbers if number not in self._held[table]]
            for table, numbers in ((LINES, item.lines), (ENTRIES, item.entries))
        }
        needed = sum(map(len, new.values()))
        if needed > self._room or item.subjects[0] in self._subjects:
            return False
        rows = {table: self._own.rows(numbers) for table, numbers in new.items()}
        for row in (*rows[LINES], *rows[ENTRIES]):
            if any(same_party(row, given) or row["id"] == given["id"] for given in self._avoid):
                return False
        for table, numbers in new.items():
            self._held[table].update(zip(numbers, rows[table], strict=True))
        self._room -= needed
        self._subjects.update(item.subjects)
        return True
