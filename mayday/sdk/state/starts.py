"""What a reset has left, with aliases for what it made, and the proof that it does reset."""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import psutil
from msgspec import json

from mayday.core.calls import Json, Row
from mayday.core.errors import WorldError
from mayday.core.seeds import stream
from mayday.core.trace import State
from mayday.sdk.state.aliases import Aliases, Span, blanked, ids_in_text, text_of
from mayday.sdk.state.keeper import content, differences, numbered
from mayday.sdk.state.stamps import COUNT, ISO, stamp

_DAY = 86_400
_MOST_REMEMBERED = 500
_MOST_ROWS_REMEMBERED = 1_000_000
_A_STAMP = re.compile(f"{ISO}|{COUNT}")
_Table = dict[str, Row]


@dataclass(frozen=True)
class Reset:
    key: str
    """The same wherever the reset was `given` the same."""
    rows: State
    span: Span
    given: Json


@dataclass(frozen=True, kw_only=True)
class Start:
    rows: State
    """As the run sees them. Later runs may have the very same tables."""
    aliases: Aliases
    keys: Mapping[tuple[str, str], str]
    """By table and real key, the key that shows, where that differs."""
    generated: Mapping[str, tuple[str, ...]]
    holds: Callable[[str], bool]
    """Whether an id stands anywhere in the rows."""


@dataclass
class _Seen:
    """A table as the latest reset left it."""

    real: _Table
    shown: _Table
    span: Span | None
    """When its stamps were made, if it has any."""
    keys: dict[tuple[str, str], str]
    moments: dict[float, datetime]
    ids: frozenset[str] | None = None


class Starts:
    def __init__(self, opened_at: datetime, volatile: Collection[str]) -> None:
        self._opened_at, self._volatile = opened_at, volatile
        self._loading: Span = (psutil.Process().create_time() - 1, time.time())
        self._seen: dict[str, _Seen] = {}
        self._firsts: dict[str, tuple[State, float]] = {}
        self._remembered = 0
        self._varying: dict[str, list[str | None]] = {}
        """By table, the fields in which two resets left other ids. None stands for the key."""
        self._constant: set[str] = set()
        self._generated: Mapping[str, tuple[str, ...]] = {}

    def learn(self, one: Reset, other: Reset, generated: Mapping[str, tuple[str, ...]]) -> None:
        """Two resets show which ids are made afresh each time."""
        self._generated = generated
        for table, rows in other.rows.items():
            if (earlier := one.rows.get(table, {})) == rows:
                continue
            fields = dict.fromkeys([None, *(name for row in rows.values() for name in row)])
            for name in fields:
                before, after = (_ids_under(name, held) for held in (earlier, rows))
                self._constant |= before & after
                if before - after and after - before:
                    self._varying.setdefault(table, []).append(name)
            self._constant |= _stamps_in(earlier) & _stamps_in(rows)
            self._varying.setdefault(table, [])

    def after(self, reset: Reset) -> Start:
        aliases, seen = Aliases(self._opened_at, [self._loading, reset.span]), {}
        for table, rows in reset.rows.items():
            last = self._seen.get(table)
            if last and not self._varying.get(table) and (last.real is rows or last.real == rows):
                aliases.before += [last.span] if last.span else []
                seen[table] = last
            else:
                seen[table] = self._read(table, rows, aliases, reset.span, reset.given)
            aliases.moments |= seen[table].moments
        self._seen = seen
        shown = {table: one.shown for table, one in seen.items()}
        self._require_as_first(reset.key, shown)
        return Start(
            rows=shown,
            aliases=aliases,
            keys={place: key for one in seen.values() for place, key in one.keys.items()},
            generated=self._generated,
            holds=lambda word: any(word in _ids_of(one) for one in seen.values()),
        )

    def _read(self, table: str, rows: _Table, aliases: Aliases, span: Span, given: Json) -> _Seen:
        order = self._add_ids(table, rows, aliases, given) if self._varying.get(table) else rows
        text, known = text_of([(key, rows[key]) for key in order]), set(aliases.moments)
        if table in self._varying:
            aliases.add_offsets(text, span, lambda found: found not in self._constant)
        if (shown := aliases.outward(text)) == text:
            return _Seen(rows, rows, None, {}, {})
        pairs = json.decode(shown)
        keys = numbered([key for key, _ in pairs])
        renamed = {(table, a): b for a, b in zip(order, keys, strict=True) if a != b}
        moments = {at: moment for at, moment in aliases.moments.items() if at not in known}
        return _Seen(
            rows, dict(zip(keys, (r for _, r in pairs), strict=True)), span, renamed, moments
        )

    def _add_ids(self, table: str, rows: _Table, aliases: Aliases, given: Json) -> list[str]:
        """An alias follows from the rest of its row. Gives the keys in an order that repeats."""
        fields, fixed = self._varying[table], set(ids_in_text(text_of(given)))
        made = {
            key: [
                word
                for word in ids_in_text(text_of([row.get(f) if f else key for f in fields]))
                if not (word in self._constant or word in fixed or word in aliases.ids)
            ]
            for key, row in rows.items()
        }
        every = {word for words in made.values() for word in words}
        rest = {
            key: blanked(aliases.outward(content(row).decode()), every.__contains__)
            for key, row in rows.items()
        }
        order, times = sorted(rows, key=rest.__getitem__), Counter[str]()
        for key in order:
            times[rest[key]] += 1
            rng = stream(table, rest[key], times[rest[key]])
            for word in made[key]:
                if word not in aliases.ids:
                    aliases.add_id(word, rng)
        return order if None in fields else list(rows)

    def _require_as_first(self, reset: str, now: State) -> None:
        """The same reset must always give the same state, whatever was written in between."""
        if reset not in self._firsts:
            self._remembered += sum(map(len, now.values()))
            if len(self._firsts) > _MOST_REMEMBERED or self._remembered > _MOST_ROWS_REMEMBERED:
                self._firsts, self._remembered = {}, 0
        first, made_at = self._firsts.setdefault(reset, (now, time.time()))
        for table in first | now:
            then, rows = first.get(table, {}), now.get(table, {})
            if then is rows or then == rows:
                continue
            if self._varying.get(table) and self._blank(table, then) == self._blank(table, rows):
                continue  # rows that differ in their ids alone may have traded aliases
            for change in differences({table: then}, {table: rows}):
                if not (
                    change.before
                    and change.after
                    and self._alike(change.before, change.after, made_at)
                ):
                    how = "is left over" if change.before is None else "differs"
                    raise WorldError(
                        f"the world's reset does not reset: the row {change.key} of {table} {how} "
                        "after it. It must restore every table, and draw only from its `rng`; list "
                        "fields that cannot repeat in `volatile`"
                    )

    def _blank(self, table: str, rows: _Table) -> Counter[str]:
        made = set().union(*(_ids_under(name, rows) for name in self._varying[table]))
        made -= self._constant
        steady = (
            {f: v for f, v in row.items() if f not in self._volatile} for row in rows.values()
        )
        return Counter(blanked(content(row).decode(), made.__contains__) for row in steady)

    def _alike(self, then: Json, now: Json, since: float) -> bool:
        """Equal but for volatile fields, and for times that have moved on with the clock."""
        if isinstance(then, dict) and isinstance(now, dict):
            names = (then.keys() | now.keys()).difference(self._volatile)
            return all(self._alike(then.get(n, ...), now.get(n, ...), since) for n in names)
        if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
            return all(self._alike(a, b, since) for a, b in zip(then, now, strict=True))
        return bool(then == now) or _kept_pace(str(then), str(now), since)


def _kept_pace(then: str, now: str, since: float) -> bool:
    passed = time.time() - since
    if _A_STAMP.fullmatch(then) and _A_STAMP.fullmatch(now):
        one, other = stamp(then), stamp(now)
        return bool(one and other and abs(other.instants[0] - one.instants[0] - passed) < 60)
    with suppress(ValueError):
        days = (date.fromisoformat(now) - date.fromisoformat(then)).days
        zones = (0, time.localtime().tm_gmtoff)
        return any(days == (time.time() + z) // _DAY - (since + z) // _DAY for z in zones)
    return False


def _ids_under(name: str | None, rows: _Table) -> set[str]:
    return set(ids_in_text(text_of([row.get(name) for row in rows.values()] if name else [*rows])))


def _stamps_in(rows: _Table) -> set[str]:
    return set(_A_STAMP.findall(text_of(rows)))


def _ids_of(seen: _Seen) -> frozenset[str]:
    if seen.ids is None:
        seen.ids = frozenset(ids_in_text(text_of(seen.real)))
    return seen.ids
