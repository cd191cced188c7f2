"""Finds lines that may be balances under an unknown label, by what their amounts repeat."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from mayday.core.errors import InputError
from mayday.core.money import decimals
from mayday.worlds.recon.importing.headers import meaning
from mayday.worlds.recon.importing.reading import Line, Statement
from mayday.worlds.recon.importing.records import Table

_DIGITS = re.compile(r"\d+")
_BY_CHANCE = 2
"""So few round amounts often add up to another."""

Found = list[tuple[Line, int]]
"""Lines, each with how many figures add up to its amount."""


def check_carried(table: Table, statement: Statement) -> None:
    """Stop where chance is unlikely, and otherwise leave a note."""
    lines, opening = statement.settled, statement.opening
    if not lines or (opening is not None and opening + statement.net == statement.closing):
        return
    if lines[0].date > lines[-1].date:
        lines = lines[::-1]
    first = lines[0]
    found = _repeating(lines, opening) or _repeating(lines[::-1], opening) or _chained(lines)
    found = [(line, count) for line, count in found if not _is_vouched_for(table, line)]
    if found:
        unit, suspects = 10 ** decimals(statement.currency), [line for line, _ in found]
        sure = any(
            count > _BY_CHANCE or line.amount_minor % unit or _is_worded_so(line)
            for line, count in found
        )
        cause = "its amount is the balance or the sum that the other rows lead to"
        also = ""
        if opening is None and first not in suspects:
            if _is_worded_so(first) or _kind(first) in map(_kind, suspects):
                suspects.append(first)
            elif _is_in_the_sum(lines, suspects[0]):
                skip = table.skipping([first.place])
                also = f" (and {skip} if that row is the opening balance)"
        _report(table, suspects, cause, sure or len(found) > 2, also)
    elif opening is None and lines[1:] and not _is_vouched_for(table, first):
        if _starts_from_nothing(statement, lines):
            sure = _is_worded_so(first) or _is_bare(first, lines[1:])
            _report(table, [first], "it comes first, and its amount is the whole balance", sure)
        elif _is_worded_so(first) and first.balance is None:
            _report(table, [first], "it comes first, and is named like one", sure=False)


def _repeating(lines: Sequence[Line], opening: int | None) -> Found:
    """Those that equal the running balance or the sum so far, if all of their label do."""
    found, running, count = [], opening or 0, int(bool(opening))
    for line in lines:
        if count > 1 and 0 != running == line.amount_minor and line.balance in (None, running):
            found.append((line, count))
        elif line.balance is None:
            running, count = running + line.amount_minor, count + 1
        else:
            running, count = line.balance, _BY_CHANCE + 1
    hits = Counter(_kind(line) for line, _ in found)
    every = Counter(map(_kind, lines[1:])) if found else hits
    return [(line, count) for line, count in found if hits[_kind(line)] == every[_kind(line)]]


def _chained(lines: Sequence[Line]) -> Found:
    """Those of one label, each of which is the one before it plus the lines between them."""
    if any(line.balance is not None for line in lines):
        return []
    places = defaultdict(list)
    for place, line in enumerate(lines):
        places[_kind(line)].append(place)
    sums = [0, *accumulate(line.amount_minor for line in lines)]
    for chain in places.values():
        count = chain[-1] - chain[0] + 2 - len(chain)
        if count > 1 and all(_links(lines, sums, chain)):
            return [(lines[place], count) for place in chain]
    return []


def _links(lines: Sequence[Line], sums: Sequence[int], chain: list[int]) -> Iterator[bool]:
    for before, after in pairwise(chain):
        between = sums[after] - sums[before + 1]
        follows = lines[before].amount_minor + between == lines[after].amount_minor
        yield follows and (between != 0 or after == before + 1)


def _starts_from_nothing(statement: Statement, lines: Sequence[Line]) -> bool:
    for line, moved in zip(lines, accumulate(one.amount_minor for one in lines), strict=True):
        if line.balance is not None:
            return line.balance == moved
    return statement.closing == statement.net


def _is_in_the_sum(lines: Sequence[Line], suspect: Line) -> bool:
    """Whether the first line is needed to reach this amount, and no balance shows that it moved."""
    above = lines[: lines.index(suspect)]
    reached = sum(line.amount_minor for line in above) == suspect.amount_minor
    return reached and all(line.balance is None for line in above)


def _is_bare(line: Line, others: Sequence[Line]) -> bool:
    """Whether it alone lacks a reference or an id."""
    numbered = len(others) > 1 and all(other.reference or other.key for other in others)
    return numbered and not (line.reference or line.key)


def _label(line: Line) -> str:
    return (line.counterparty or line.memo)[:200]


def _kind(line: Line) -> str:
    return _DIGITS.sub("", _label(line))


def _is_worded_so(line: Line) -> bool:
    return bool(meaning("may be a balance", _kind(line)))


def _is_vouched_for(table: Table, line: Line) -> bool:
    return table.wording.status(_label(line), lambda _: "") == "booked"


def _report(table: Table, lines: Sequence[Line], cause: str, sure: bool, also: str = "") -> None:
    label = _label(lines[0])
    doubt = (
        f"row {lines[0].place} may be a balance and no payment: {cause}; if so, pass "
        f"{table.skipping(sorted(line.place for line in lines))}{also}"
    )
    if sure and label:
        raise InputError(
            f"{doubt}; if it is a payment, pass {table.wording.option(label, 'booked')}"
        )
    table.notes.append(doubt)
