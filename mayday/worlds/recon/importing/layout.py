"""Finds a table's header, and which column plays which role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

from mayday.core.errors import InputError, unknown
from mayday.worlds.recon.importing import amounts
from mayday.worlds.recon.importing.dates import readings
from mayday.worlds.recon.importing.grid import Cell, Grid
from mayday.worlds.recon.importing.headers import MONEY, folded, role_of
from mayday.worlds.recon.importing.reading import Side

_HEADER_WITHIN = 100
_SAMPLED_ROWS = 2000
_MOST_NUMBER_COLUMNS = 6
_WAYS = [("debit", "credit"), ("in", "out"), ("amount",)]

Rows = Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows stand above the body."""
    header: list[str]
    """Empty where there is none."""
    column: dict[str, int]
    memos: list[int]
    guessed: bool = False

    def name(self, column: int) -> str:
        named = self.header[column] if column < len(self.header) else ""
        return repr(named[:40]) if named else f"column {column + 1}"

    def __str__(self) -> str:
        named = [f"{role} from {self.name(column)}" for role, column in self.column.items()]
        memo = [f"memo from {' + '.join(map(self.name, self.memos[:3]))}"] * bool(self.memos)
        used = {*self.column.values(), *self.memos}
        unused = [self.name(c) for c, name in enumerate(self.header) if name and c not in used]
        told = ", ".join(named + memo) + (" and more" if self.memos[3:] else "")
        return f"{told}; not used: {', '.join(unused)}" if unused else told


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def headed_layout(grid: Grid, given: dict[str, str]) -> Layout | None:
    """From the first row that names a date and an amount."""
    for place, (_, cells) in enumerate(grid.rows[:_HEADER_WITHIN]):
        header = [text_of(cell) for cell in cells]
        found = {role: _find(name, header) for role, name in given.items()}
        if None in found.values() or any(_is_date(cell) for cell in cells):
            continue
        chosen = {role: column for role, column in found.items() if column is not None}
        layout = _with_known_names(place + 1, header, chosen)
        named = not given or any(role_of(name) for name in header) or not _by_number(given)
        if named and "date" in layout.column and layout.column.keys() & MONEY:
            return layout
    return None


def check_money(layout: Layout, given: dict[str, str], side: Side) -> None:
    """Refuse money columns that were found by name, if another choice was as likely."""
    money = {role: column for role, column in layout.column.items() if role in MONEY}
    if layout.guessed or given.keys() & MONEY:
        return
    for role, column in money.items():
        own = role_of(layout.header[column])
        if len(equals := [n for n, name in enumerate(layout.header) if role_of(name) == own]) > 1:
            raise InputError(
                f"{' and '.join(map(layout.name, equals))} could each be the {role}; choose one, "
                f"as in --{side}-column {role}={column + 1}"
            )
        if len(money) == 1 and role != "amount":
            raise InputError(
                f"found {layout.name(column)} but no column for the other direction; name both, or "
                f"pass --{side}-column {role}={column + 1} if there is none"
            )


def _by_number(given: dict[str, str]) -> bool:
    return all(name.isdecimal() or not name for name in given.values())


def _find(name: str, header: list[str]) -> int | None:
    """-1 for no name, which switches a role off."""
    names = [folded(cell) for cell in header]
    if not name:
        return -1
    if name in header or (folded(name) and folded(name) in names):
        return header.index(name) if name in header else names.index(folded(name))
    return int(name) - 1 if name.isdecimal() and 0 < int(name[:9]) <= len(header) else None


def _with_known_names(start: int, header: list[str], chosen: dict[str, int]) -> Layout:
    known = sorted(
        (found[1], column, found[0])
        for column, name in enumerate(header)
        if column not in chosen.values() and (found := role_of(name))
    )
    # Where the user chose a money column, only its other half may be found by name.
    ways = [way for way in _WAYS if any(chosen.get(role, -1) >= 0 for role in way)] or _WAYS
    columns = dict(chosen)
    for _, column, role in known:
        if role not in MONEY or any(role in way for way in ways):
            columns.setdefault(role, column)
    memos = [chosen["memo"]] if "memo" in chosen else sorted(c for _, c, r in known if r == "memo")
    columns = {role: column for role, column in columns.items() if column >= 0 and role != "memo"}
    # Of several ways to state the amount, keep the one whose signs cannot be mistaken.
    for way in _WAYS:
        if all(role in columns for role in way):
            columns = {r: c for r, c in columns.items() if r in way or r not in MONEY}
            break
    ordered = dict(sorted(columns.items(), key=lambda pair: pair[1]))
    return Layout(start, header, ordered, [column for column in memos if column >= 0])


def guessed_layout(grid: Grid, given: dict[str, str], side: Side) -> Layout:
    """For a table with no header, or one in unknown words: from what the columns hold."""
    advice = f"name the columns, as in --{side}-column date=1 --{side}-column amount=4"
    sample = grid.rows[:_SAMPLED_ROWS]
    dated = [
        n for n, (_, cells) in enumerate(sample) if len(cells) > 1 and any(map(_is_date, cells))
    ]
    if not dated:
        raise InputError(f"found no table with dates and amounts; if there is one, {advice}")
    widths = [len(sample[n][1]) for n in dated]
    width = max(set(widths), key=widths.count)
    dated = [n for n in dated if len(sample[n][1]) == width]
    rows, start = [sample[n][1] for n in dated], dated[0]
    above = sample[start - 1][1] if start else []
    header = [text_of(cell) for cell in above] if len(above) == width else []
    columns = {}
    for role, name in given.items():
        if (column := _find(name, header or [""] * width)) is None:
            raise InputError(f"--{side}-column: {unknown('column', name, filter(None, header))}")
        columns[role] = column
    free = [column for column in range(width) if column not in columns.values()]
    dates = [column for column in free if sum(_is_date(r[column]) for r in rows) > len(rows) / 2]
    free = [column for column in free if column not in dates]
    numbers = {column: values for column in free if (values := _numbers(rows, column))}
    if dates:
        columns.setdefault("date", dates[0])
    if not columns.keys() & MONEY:
        columns |= _money_roles(rows, numbers)
    if "date" not in columns or not columns.keys() & MONEY:
        raise InputError(f"cannot tell which columns hold the date and the amount; {advice}")
    texts = [column for column in free if column not in numbers]
    memos = _text_roles(rows, texts, columns)
    used = {role: c for role, c in sorted(columns.items(), key=lambda p: p[1]) if c >= 0}
    return Layout(start, header, used, memos, guessed=True)


def _is_date(cell: Cell) -> bool:
    """A bare number may be a date only under a header that says so, or as yyyymmdd."""
    return (
        isinstance(cell, str)
        and not re.fullmatch(r"\d{5}([.,]\d+)?", cell)
        and bool(readings(cell))
    )


def _numbers(rows: Rows, column: int) -> list[int] | None:
    """In ten-thousandths, which is enough to see which column is the balance of which."""
    try:
        written = [amounts.split(row[column] or "0") for row in rows]
        mark = amounts.column_marks(enumerate(written))[0]
        return [amounts.minor(one._replace(unit=""), mark, "CLF") for one in written]
    except InputError:
        return None


def _money_roles(rows: Rows, numbers: dict[int, list[int]]) -> dict[str, int]:
    """Only where a running balance proves them, or one column alone looks like money."""
    live = {column: values for column, values in numbers.items() if any(values)}
    fits = []
    for roles in (("amount", "balance"), ("in", "out", "balance")):
        for chosen in permutations(live, len(roles)) if len(live) <= _MOST_NUMBER_COLUMNS else ():
            *parts, balances = (live[column] for column in chosen)
            nets = (
                parts[0] if len(parts) == 1 else [a - abs(b) for a, b in zip(*parts, strict=True)]
            )
            steps = [after - before for before, after in pairwise(balances)]
            if any(steps) and steps in (nets[1:], [-net for net in nets[:-1]]):
                fits.append(dict(zip(roles, chosen, strict=True)))
    if len(fits) == 1:
        return fits[0]
    priced = [c for c in live if any(re.search(r"[.,(-]", text_of(row[c])) for row in rows)]
    if len(live) == 1 or (len(priced) == 1 and all(row[priced[0]] != "" for row in rows)):
        return {"amount": (priced or list(live))[0]}
    return {}


def _text_roles(rows: Rows, texts: list[int], columns: dict[str, int]) -> list[int]:
    """Adds the roles that text columns seem to play, and gives the columns of the memo."""
    rest = []
    for column in texts:
        values = [text_of(row[column]) for row in rows if row[column] != ""]
        if not any(re.search(r"\w", value) for value in values):
            continue
        if all(amounts.currency_named(value.upper()) for value in values):
            columns.setdefault("currency", column)
        elif all(re.fullmatch(r"\S*\d\S*", value) for value in values) and len(set(values)) > 1:
            columns.setdefault("reference", column)
        else:
            rest.append(column)
    if "memo" in columns:
        rest = [columns.pop("memo")]
    elif len(rest) > 1 and "counterparty" not in columns:
        columns["counterparty"] = max(rest, key=lambda c: len({row[c] for row in rows}))
        rest.remove(columns["counterparty"])
    return [column for column in rest if column >= 0]
