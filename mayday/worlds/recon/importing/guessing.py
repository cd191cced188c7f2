"""Takes a table's columns from what they hold, where it has no header or one in unknown words."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, permutations

from mayday.core.errors import InputError, unknown
from mayday.worlds.recon.importing import amounts
from mayday.worlds.recon.importing.dates import is_written_date
from mayday.worlds.recon.importing.grid import Cell, Grid, text_of
from mayday.worlds.recon.importing.headers import MONEY, meaning
from mayday.worlds.recon.importing.labels import has_cents
from mayday.worlds.recon.importing.layout import Layout, find_column
from mayday.worlds.recon.importing.parties import holds_accounts
from mayday.worlds.recon.importing.reading import NoStatement, Side

_MOST_NUMBER_COLUMNS = 6

Rows = Sequence[Sequence[Cell]]


def guessed_layout(grid: Grid, given: dict[str, str], side: Side) -> Layout:
    advice = f"name the columns with --{side}-column date=COLUMN --{side}-column amount=COLUMN"
    sample = grid.head
    dated = [n for n, row in enumerate(sample) if len(row) > 1 and any(map(is_written_date, row))]
    if not dated:
        raise NoStatement(f"found no table with dates and amounts; if there is one, {advice}")
    width = _usual_width([sample[n] for n in dated])
    dated = _table_rows(sample, [n for n in dated if len(sample[n]) == width])
    rows, start = [sample[n] for n in dated], dated[0]
    above = sample[start - 1] if start else []
    header = [text_of(cell) for cell in above] if len(above) == width else []
    columns = {}
    for role, name in given.items():
        if (column := find_column(name, header or [""] * width)) is None:
            raise InputError(f"--{side}-column: {unknown('column', name, filter(None, header))}")
        columns[role] = column
    free = [column for column in range(width) if column not in columns.values()]
    dates = [c for c in free if sum(is_written_date(row[c]) for row in rows) > len(rows) / 2]
    free = [column for column in free if column not in dates]
    numbers = {c: values for c in free if (values := amounts.roughly(row[c] for row in rows))}
    if dates:
        columns.setdefault("date", dates[0])
    if not columns.keys() & MONEY:
        columns = _money_roles(rows, numbers, free) | columns
    memos = _text_roles(rows, [column for column in free if column not in numbers], columns)
    used = {role: column for role, column in columns.items() if column >= 0}
    if "date" in used and not used.keys() & MONEY and (pair := _taking_turns(rows, numbers)):
        one, other = (column + 1 for column in pair)
        option = f"--{side}-column"
        raise InputError(
            f"columns {one} and {other} take turns to hold the amount; if column {one} is money "
            f"out, pass {option} out={one} {option} in={other}; if it is money in, pass {option} "
            f"in={one} {option} out={other}"
        )
    if "date" not in used or not used.keys() & MONEY:
        raise InputError(f"cannot tell which columns hold the date and the amount; {advice}")
    first = next((n for n in range(start) if _may_be_a_line(sample[n], used)), start)
    if first < start:
        above = sample[first - 1] if first else []
        header = [text_of(cell) for cell in above] if len(above) == width else []
    return Layout(first, header, width, used, memos, given, guessed=True)


def _taking_turns(rows: Rows, numbers: dict[int, list[int]]) -> list[int]:
    """Two columns of money, of which each row fills just one."""
    priced = [c for c in numbers if _mostly_money([row[c] for row in rows])]
    pairs = zip(*(numbers[column] for column in priced), strict=True)
    return priced if len(priced) == 2 and all(bool(a) != bool(b) for a, b in pairs) else []


def _usual_width(rows: Rows) -> int:
    """Of widths that are equally usual, a later row's, because titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def _table_rows(sample: Rows, dated: list[int]) -> list[int]:
    """Without the first rows that hold a date but no amount, which are titles."""
    for place, number in enumerate(dated):
        if any(not is_written_date(cell) and amounts.is_amount(cell) for cell in sample[number]):
            return dated[place:]
    return dated


def _may_be_a_line(cells: Sequence[Cell], columns: dict[str, int]) -> bool:
    """Whether a row above those of the usual width must be read or refused, and not dropped."""
    money = [cells[c] for role, c in columns.items() if role in MONEY and c < len(cells)]
    if columns["date"] < len(cells) and is_written_date(cells[columns["date"]]):
        others = [cell for cell in cells if not is_written_date(cell)]
        filled = len(others) > 1 and any(cell in others and cell != "" for cell in money)
        return filled or any(map(amounts.is_amount, money)) or any(map(has_cents, others))
    signed = any(amounts.is_amount(cell) and text_of(cell).startswith("-") for cell in money)
    return (signed or any(map(has_cents, money))) and len(cells) > 2


def _mostly_money(cells: Sequence[Cell]) -> bool:
    filled = [cell for cell in cells if cell != ""]
    return sum(map(has_cents, filled)) * 2 >= len(filled) > 0


def _money_roles(rows: Rows, numbers: dict[int, list[int]], free: list[int]) -> dict[str, int]:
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
    # One faulty cell must not hand the amount's role to some other column of numbers.
    faulty = [c for c in free if c not in numbers and _mostly_money([row[c] for row in rows])]
    if faulty:
        return {} if priced or faulty[1:] else {"amount": faulty[0]}
    if len(live) == 1 or (len(priced) == 1 and all(row[priced[0]] != "" for row in rows)):
        return {"amount": (priced or list(live))[0]}
    return {}


def _text_roles(rows: Rows, texts: list[int], columns: dict[str, int]) -> list[int]:
    """Adds the roles that text columns seem to play, and gives the columns of the memo."""
    rest = []
    for column in texts:
        values = [text_of(row[column]) for row in rows if row[column] != ""]
        if not any(re.search(r"\w", value) for value in values) or holds_accounts(values):
            continue
        if all(meaning("direction", value) or meaning("status", value) for value in values):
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
        # Names differ from row to row, and are longer than the codes of a transaction's type.
        columns["counterparty"] = max(
            rest, key=lambda c: len({row[c] for row in rows if len(text_of(row[c])) > 3})
        )
        rest.remove(columns["counterparty"])
    return [column for column in rest if column >= 0]
