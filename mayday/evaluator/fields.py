"""Finds the fields that cannot be compared between runs: ids, stamps, keys and prose.

A field is left out only on the evidence of all the runs, and never if the calls chose its values.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Literal

from msgspec import json

from mayday.core import paths
from mayday.core.calls import Json
from mayday.core.canonical import canonical, number
from mayday.core.trace import State
from mayday.evaluator.edits import Edited, RecordEdit, encoded, inside
from mayday.evaluator.terms import SortedArguments, Terms, words_of

Why = Literal["id", "stamp", "key", "text", "volatile", "running total"]
Place = tuple[str, str]
"""A table, and a field path in its rows."""

RANDOM = re.compile(r"[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}", re.IGNORECASE)
_COUNTED = re.compile(r"(.*?)(\d{1,18})")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_IDS = {"id", "uuid", "guid", "pk", "number", "no", "ref", "reference", "seq", "sequence", "token"}
_STAMPS = {"created", "updated", "modified", "timestamp", "ts", "etag"}
_VERSIONS = {"version", "revision"}
_UNITS = {"ms", "ns", "us", "epoch", "unix", "utc", "tick"}
_BALANCES = {"balance", "running", "cumulative", "remaining", "available", "left"}
_DIGESTS = {"hash", "digest", "checksum", "signature"}
_HEX = re.compile(r"[0-9a-f-]{16,}|0", re.IGNORECASE)
_MONEY = re.compile(r"([$€£¥]|[A-Z]{3} )?(-?\d[\d,]*(?:\.\d+)?)( [A-Z]{3})?")
_PLACES = {"position", "line", "index", "offset", "order", "rank"}
_TIMES = {"at", "on", "time", "date", "when"}
_SHORT = 4
_SLACK_SECONDS = 61
_DAY_SECONDS = 86_400


@dataclass(slots=True)
class _Seen:
    """One value that a write put in a field."""

    path: str
    value: Json
    edit: RecordEdit
    write: Edited
    asked: SortedArguments

    @property
    def given(self) -> bool:
        return self.value in self.asked.values


Run = Sequence[tuple[Edited, SortedArguments]]
_Column = list[list[_Seen]]
"""What one field was given in each run: first the references, and last the run being judged."""


class Fields:
    def __init__(self, runs: Sequence[Run], start: State, elapsed_ms: int, terms: Terms) -> None:
        self._runs, self._start, self._terms = runs, start, terms
        self._seconds = elapsed_ms / 1000 + _SLACK_SECONDS
        columns: dict[Place, _Column] = {}
        self._columns = columns
        for index, run in enumerate(runs):
            for place, seen in _values_written(run):
                columns.setdefault(place, [[] for _ in runs])[index].append(seen)
        self.left_out: dict[Place, Why] = {}
        self.absolute: set[Place] = set()
        """The numbers that calls set outright. Any other is compared by how much it moves."""
        for place, column in columns.items():
            every = [seen for run in column for seen in run]
            if why := self._why(place, column, every):
                self.left_out[place] = why
            elif all(seen.given for seen in every):
                self.absolute.add(place)

    def hide(
        self, chosen: list[tuple[Json, Json]], ours: list[RecordEdit], theirs: list[RecordEdit]
    ) -> bool:
        """Whether what is left out of two writes shows the different values that each was given."""
        one, other = (
            {
                (edit.record.table, path): canonical(value)
                for edit in edits
                for path, value in leaves(edit.after, edit.path)
            }
            for edits in (ours, theirs)
        )
        for place in one.keys() & other.keys() & self.left_out.keys():
            a, b = one[place], other[place]
            if a == b or self.left_out[place] == "key" or self._is_declared(place[1]):
                continue
            if any(_spells(a, x) and _spells(b, y) for x, y in chosen):
                return True
            if self.left_out[place] == "id" and _follows_the_call(self._columns[place], a):
                return True
        return False

    def _is_declared(self, path: str) -> bool:
        return _is_among(path, self._terms.volatile | self._terms.prose)

    @cached_property
    def _ever_given(self) -> set[Json]:
        """The values that some call brought, and did not merely hand back to the server."""
        brought: set[Json] = set()
        for run in self._runs:
            written: set[Json] = set()
            for write, asked in run:
                brought |= asked.values - written
                written.update(seen.value for _, seen in _values_written([(write, asked)]))
        return brought

    def _why(self, place: Place, column: _Column, every: list[_Seen]) -> Why | None:
        path = place[1]
        if _is_among(path, self._terms.volatile):
            return "volatile"
        if _is_among(path, self._terms.prose) or any(_is_prose(seen) for seen in every):
            return "text"
        if any(_holds_key(seen) for seen in every):
            return "key"
        if all(seen.given for seen in every):
            return self._made_up_by_the_agent(column)
        if len(column) > 2 and _differ(column[0], column[1]):
            return "stamp" if any(_moment(seen.value) for seen in every) else "id"
        words = words_of(path)
        if self._is_stamp(words, column, every):
            return "stamp"
        if not (self._refers(place) or any(map(_moves, every))) and (
            self._is_made_id(path, every)
            or (_is_counter(column, every) and not self._any_copied(every))
        ):
            return "id"
        is_total = all(map(_is_running_total, every)) or self._adds_up(place, column)
        return "running total" if is_total else None

    def _made_up_by_the_agent(self, column: _Column) -> Why | None:
        """An agent may send a fresh UUID or the time. Any other value that varies is a choice."""
        values = [seen.value for run in column[:-1] for seen in run]
        if len(column) < 3 or not _differ(column[0], column[1]):
            return None
        if all(_moment(value) for value in values):
            return "stamp"
        fresh = all(RANDOM.search(str(value)) and not self._is_key(value) for value in values)
        return "id" if fresh else None

    def _is_stamp(self, words: tuple[str, ...], column: _Column, every: list[_Seen]) -> bool:
        ends = {words[0], words[-1]} if words[-1] not in ("by", "id") else set()
        is_time = all(_moment(seen.value) for seen in every)
        if ends & _VERSIONS:
            steps = {moved(seen.edit) for seen in every if seen.edit.before is not None}
            chosen = any(seen.given for seen in every) or all(map(self._is_in_books, every))
            return steps == {1} or not chosen
        if ends & _STAMPS and (is_time or words[-1] in _STAMPS | _TIMES | _UNITS):
            return not any(seen.given for seen in every)
        if not is_time or all(map(self._is_copied, every)):
            return False
        usual, ours = ([_moment(seen.value) or 0 for seen in column[n]] for n in (0, -1))
        spread = max(ours + usual) - min(ours + usual) if usual and ours else 0
        if words[-1] in _TIMES and (len(words) == 1 or words[-2].endswith(("ed", "aid", "ent"))):
            return spread <= self._seconds or self._only_the_clock_differs(column, usual, ours)
        # A deadline counted from the server's clock moves by as long as the faults held the run up.
        return 0 < spread <= self._seconds

    def _only_the_clock_differs(
        self, column: _Column, usual: list[float], ours: list[float]
    ) -> bool:
        """The same requests, and times that a change of day or a ticking clock can account for."""
        asked, asks = (
            {(s.write.effect.call.tool, s.asked.values & self._ever_given) for s in column[n]}
            for n in (0, -1)
        )
        slack = self._seconds + _DAY_SECONDS + max(usual) - min(usual)
        near = min(usual) - slack <= min(ours) and max(ours) <= max(usual) + slack
        return asks <= asked and near and usual == sorted(usual) and ours == sorted(ours)

    def _is_made_id(self, path: str, every: list[_Seen]) -> bool:
        words = words_of(path)
        if words[-1] in _DIGESTS and all(_HEX.fullmatch(str(seen.value)) for seen in every):
            return not any(seen.given for seen in every)
        if words[-1] not in _IDS or not all(re.search(r"\d", str(seen.value)) for seen in every):
            return False
        if words == ("id",) or self._terms.table_named_by(path, self._start):
            return all(seen.edit.verb == "adds" for seen in every) and not self._any_copied(every)
        if self._any_copied(every) or all(map(self._is_copied, every)):
            return False
        return not any(self._is_in_books(seen) for seen in every if not _is_own_key(seen))

    def _refers(self, place: Place) -> bool:
        """Whether the field's name says that it holds a key of another table."""
        return self._terms.table_named_by(place[1], self._start) not in ("", place[0])

    def _is_in_books(self, seen: _Seen) -> bool:
        """Whether any starting row has it: text in any field, and a number in one named alike."""
        value = encoded(str(seen.value))
        if number(seen.value) is None:
            return value in self._books
        if len(str(seen.value)) < _SHORT:
            return False
        name = words_of(seen.path)[-1].encode()[1:]  # its first letter may be a capital
        return any(
            name + b'":' + spelling in self._books
            for spelling in (value, value[1:-1] + b",", value[1:-1] + b"}")
        )

    @cached_property
    def _books(self) -> bytes:
        return json.encode(self._start)

    def _adds_up(self, place: Place, column: _Column) -> bool:
        """A ledger may keep its balance in its rows alone: an earlier one plus an amount."""
        if _BALANCES.isdisjoint(words_of(place[1])):
            return False
        rows = self._start.get(place[0], {}).values()
        opening = {number(v) for row in rows for path, v in leaves(row, "") if path == place[1]}
        if len(column[0]) > 1:  # its own steps then bear out where it began
            opening |= _totals_before(column[0][0])
        for run in column:
            earlier = {0, *opening}
            for seen in run:
                if earlier.isdisjoint(_totals_before(seen)):
                    return False
                earlier.add(number(seen.value))
        return True

    def _any_copied(self, every: list[_Seen]) -> bool:
        """A short number may equal another by chance, so it proves nothing by itself."""
        telling = (s for s in every if len(str(s.value)) >= _SHORT or number(s.value) is None)
        return any(self._is_copied(seen) for seen in telling if not _is_own_key(seen))

    def _is_copied(self, seen: _Seen) -> bool:
        """Whether it came from a call, or from a row that the write names, or from one near it."""
        if seen.value in self._ever_given or self._is_key(seen.value):
            return True
        near = self._terms.values_near(seen.write.effect.call, self._start)
        return seen.value in map(canonical, near)

    def _is_key(self, value: Json) -> bool:
        return number(value) is None and any(value in rows for rows in self._start.values())


def _values_written(run: Run) -> Iterator[tuple[Place, _Seen]]:
    for write, asked in run:
        for edit in write.edits:
            for path, value in leaves(edit.after, edit.path):
                yield (edit.record.table, path), _Seen(path, canonical(value), edit, write, asked)


def leaves(value: Json, path: str) -> Iterator[tuple[str, Json]]:
    """Each value that is there, by its path, in which a key that is an id stands as `{}`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, inside(path, key))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, path + paths.EACH_ITEM)
    elif value is not None:
        yield path, value


def _is_among(path: str, names: frozenset[str]) -> bool:
    """Whether the field, or a record that holds it, has one of these names."""
    return any(name in paths.steps(path) or paths.ends_with(path, name) for name in names)


def _is_prose(seen: _Seen) -> bool:
    """It holds the call's prose. One word of prose may be a status by chance, so it must be all."""
    if not seen.asked.prose or not isinstance(seen.value, str) or seen.given:
        return False
    return any(
        seen.value == text or (" " in text and text in seen.value) for text in seen.asked.prose
    )


def _holds_key(seen: _Seen) -> bool:
    key = seen.asked.key
    if not key or seen.given:
        return False
    return bool(seen.value == canonical(key) or (len(key) > 2 * _SHORT and key in str(seen.value)))


def _is_own_key(seen: _Seen) -> bool:
    return seen.edit.record.made and canonical(seen.edit.record.key) == seen.value


def _differ(one: list[_Seen], other: list[_Seen]) -> bool:
    """A balance passes through other values when the same steps come in another order."""
    if len(one) != len(other) or Counter(s.value for s in one) == Counter(s.value for s in other):
        return False
    moves = [Counter(moved(seen.edit) for seen in run) for run in (one, other)]
    return None in moves[0] or moves[0] != moves[1]


def moved(edit: RecordEdit) -> Json:
    """By how much the edit moves a number, or None if it sets anything else."""
    if edit.verb != "sets":
        return None
    after, unit = _amount(edit.after)
    before, then = (Decimal(), unit) if edit.before is None else _amount(edit.before)
    return None if after is None or before is None or unit != then else after - before


def _amount(value: Json) -> tuple[Decimal | None, str]:
    """The number, and the currency that is written with it, as in `$1,200.50`."""
    found = number(rounded(value))
    money = _MONEY.fullmatch(value) if found is None and isinstance(value, str) else None
    if money and (unit := money[1] or money[3]):
        return number(money[2].replace(",", "")), unit
    return found, ""


def rounded(value: Json) -> Json:
    """Without a float's last digits, which depend on the order in which it was added up."""
    if not isinstance(value, float) or (value == float(f"{value:.14g}") and abs(value) > 1e-12):
        return value
    return float(f"{round(value, 9):.14g}")


def _moves(seen: _Seen) -> bool:
    return seen.edit.before is not None and moved(seen.edit) is not None


def _is_counter(column: _Column, every: list[_Seen]) -> bool:
    """Every run counts up evenly from the same value, whichever write comes first."""
    if max(map(len, column)) < 2 or not all(_COUNTED.fullmatch(str(s.value)) for s in every):
        return False
    runs = [[_COUNTED.findall(str(seen.value))[0] for seen in run] for run in column if run]
    steps = {a[0] == b[0] and int(b[1]) - int(a[1]) for run in runs for a, b in pairwise(run)}
    # Amounts may rise evenly by chance, so any other step than one needs the name of a place.
    is_place = words_of(every[0].path)[-1] in _PLACES and len(steps) == 1 and min(steps) > 0
    return (steps == {1} or is_place) and len({run[0] for run in runs}) == 1


def _totals_before(seen: _Seen) -> set[Decimal]:
    """What a new row's total may have been before one of the row's amounts was counted in."""
    if (total := number(seen.value)) is None or seen.edit.verb != "adds":
        return set()
    own = leaves(seen.edit.after, seen.edit.path)
    amounts = [amount for path, v in own if path != seen.path and (amount := number(v))]
    return {total + sign * amount for amount in amounts for sign in (1, -1)}


def _spells(text: Json, value: Json) -> bool:
    """Whether the value is a word of the text, as in a line of a log."""
    word = rf"(?<![\w.-]){re.escape(str(value))}(?![\w-])"
    return text != value and bool(re.search(word, str(text)))


def _follows_the_call(column: _Column, ours: Json) -> bool:
    """Whether a field that was taken for an id is worked out from the arguments.

    It is if every reference has the same values, and the run has one that a counter would not give.
    So is a number that varies by itself, as an amount at today's rate does, and has no id's name.
    """
    *references, run = ([seen.value for seen in one] for one in column)
    name = words_of(column[-1][0].path)
    if any(one != references[0] for one in references):
        return name[-1] not in _IDS and number(ours) is not None
    is_new = len(run) <= len(references[0]) and ours not in references[0]
    return is_new and name != ("id",) and not RANDOM.search(str(ours))


def _is_running_total(seen: _Seen) -> bool:
    """A new row notes a balance that its write also moves. The move itself is still compared."""
    if seen.edit.verb != "adds" or number(seen.value) is None:
        return False
    moves = (edit for edit in seen.write.edits if edit.before is not None and moved(edit))
    return any(seen.value in (canonical(edit.after), canonical(edit.before)) for edit in moves)


def looks_fresh(value: Json) -> bool:
    """Whether it is a UUID or a time, which an agent may make up anew in each run."""
    return bool(RANDOM.search(str(value)) or _moment(value))


def _moment(value: Json) -> float | None:
    """The time that a value spells, in seconds: as ISO text, or as seconds or ms since 1970."""
    if isinstance(value, str) and _DATE.match(value):
        with suppress(ValueError, OverflowError):
            time = datetime.fromisoformat(value)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    amount = float(number(value) or 0)
    return next((amount / unit for unit in (1, 1000) if 1.5e9 < amount / unit < 2.5e9), None)
