"""Finds a table's header, and which column plays which role by its name."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from mayday.core.errors import InputError
from mayday.worlds.recon.importing.dates import is_written_date
from mayday.worlds.recon.importing.grid import Grid, text_of
from mayday.worlds.recon.importing.headers import MONEY, PARTIES, ROLES, cues_in, folded, role_of
from mayday.worlds.recon.importing.reading import Side

_HEADER_WITHIN = 100
_WAYS = [("debit", "credit"), ("in", "out"), ("amount",)]
_STANDS_FOR = {"booking date": "date", "own account": "account", "net": "amount"}
_PRECEDENCE = {"booking date": -1, "own account": -1, "net": 1}


@dataclass
class Layout:
    """Names give the first choice of columns. What the rows hold may then correct it."""

    start: int
    """How many rows stand above the body."""
    header: list[str]
    """Empty where there is none."""
    width: int
    column: dict[str, int]
    memos: list[int]
    given: dict[str, str]
    """The roles that the user chose or switched off."""
    guessed: bool = False
    extras: dict[int, str] = field(default_factory=dict)
    """Further columns that are read, each with what for."""

    def title(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def name(self, column: int) -> str:
        named = self.title(column)
        return repr(named[:40]) if named else f"column {column + 1}"

    def cues(self, column: int) -> frozenset[str]:
        return cues_in(self.title(column))

    def named(self, *kinds: str) -> list[int]:
        """The columns whose names say that they hold one of these, the best name first."""
        roles = ((*role_of(name), column) for column, name in enumerate(self.header))
        ranked = sorted((kinds.index(k), rank, column) for k, rank, column in roles if k in kinds)
        return [column for _, _, column in ranked]

    def unused(self) -> list[int]:
        used = {*self.column.values(), *self.memos, *self.extras}
        return [column for column in range(self.width) if column not in used]

    def describing(self) -> list[int]:
        """The columns that say what a row is for or, if none is known, those of unknown names."""
        known = [*(c for role, c in self.column.items() if role in PARTIES), *self.memos]
        return known or [column for column in self.unused() if not role_of(self.title(column))[0]]

    def money(self) -> list[str]:
        return [role for role in self.column if role in MONEY]

    def __str__(self) -> str:
        roles = sorted([*((c, role) for role, c in self.column.items()), *self.extras.items()])
        named = [f"{role} from {self.name(column)}" for column, role in roles]
        memo = [f"memo from {' + '.join(map(self.name, self.memos[:3]))}"] * bool(self.memos)
        unused = [self.name(column) for column in self.unused() if self.title(column)]
        told = ", ".join(named + memo) + (" and more" if self.memos[3:] else "")
        return f"{told}; not used: {', '.join(unused)}" if unused else told


def headed_layout(grid: Grid, given: dict[str, str]) -> Layout | None:
    """From the first row that names a date and an amount."""
    for place, cells in enumerate(grid.head[:_HEADER_WITHIN]):
        header = [text_of(cell) for cell in cells]
        found = {role: find_column(name, header) for role, name in given.items()}
        if None in found.values() or any(map(is_written_date, cells)):
            continue
        chosen = {role: column for role, column in found.items() if column is not None}
        columns, memos = _with_known_names(header, chosen)
        named = not given or any(role_of(name)[0] for name in header) or not _by_number(given)
        if named and "date" in columns and columns.keys() & MONEY:
            return Layout(place + 1, header, len(header), columns, memos, given)
    return None


def check_money(layout: Layout, side: Side) -> None:
    """Refuse money columns that were found by name, if another choice was as likely."""
    figures = [(c, role) for role, c in layout.column.items() if role in (*MONEY, "fee", "balance")]
    for (column, role), (same, rival) in combinations(figures, 2):
        if column == same:
            raise InputError(
                f"--{side}-column: {layout.name(column)} cannot be both {role} and {rival}"
            )
    if layout.guessed or layout.given.keys() & MONEY:
        return
    outward = {"out", "debit" if side == "bank" else "credit"}
    if set(layout.money()) == outward:
        one, other = sorted(layout.column[role] for role in outward)
        raise InputError(
            f"by their names, {layout.name(one)} and {layout.name(other)} are both money out; if "
            f"{layout.name(other)} is money in, pass --{side}-column out={one + 1} --{side}-column "
            f"in={other + 1}, or the reverse if {layout.name(one)} is"
        )
    for role in layout.money():
        column = layout.column[role]
        own = role_of(layout.header[column])
        if len(equals := [n for n, name in enumerate(layout.header) if role_of(name) == own]) > 1:
            choices = " or ".join(f"--{side}-column {role}={n + 1}" for n in equals[:4])
            raise InputError(
                f"{' and '.join(map(layout.name, equals))} could each be the {role}; choose the "
                f"one that the account moved by, with {choices}"
            )
        if len(layout.money()) == 1 and role != "amount":
            (missing,) = set(next(way for way in _WAYS if role in way)) - {role}
            raise InputError(
                f"found {layout.name(column)} but no column for the other direction; name it with "
                f"--{side}-column {missing}=COLUMN, or pass --{side}-column {role}={column + 1} "
                "if there is none"
            )


def _by_number(given: dict[str, str]) -> bool:
    return all(name.isdecimal() or not name for name in given.values())


def find_column(name: str, header: list[str]) -> int | None:
    """-1 for no name, which switches a role off."""
    names = [folded(cell) for cell in header]
    if not name:
        return -1
    if name in header or (folded(name) and folded(name) in names):
        return header.index(name) if name in header else names.index(folded(name))
    return int(name) - 1 if name.isdecimal() and 0 < int(name[:9]) <= len(header) else None


def _with_known_names(
    header: list[str], chosen: dict[str, int]
) -> tuple[dict[str, int], list[int]]:
    """The columns by role, and those of the memo."""
    known = defaultdict(list)
    for column, name in enumerate(header):
        kind, rank = role_of(name)
        if column not in chosen.values():
            known[_STANDS_FOR.get(kind, kind)].append((_PRECEDENCE.get(kind, 0), rank, column))
    # Where the user chose a money column, only its other half may be found by name.
    ways = [way for way in _WAYS if any(chosen.get(role, -1) >= 0 for role in way)] or _WAYS
    found = {
        role: min(rivals)[2]
        for role, rivals in known.items()
        if role in ROLES and (role not in MONEY or any(role in way for way in ways))
    }
    memos = [chosen["memo"]] if "memo" in chosen else [column for *_, column in known["memo"]]
    if len({header[column].rstrip("0123456789 ") for column in memos if column >= 0}) == 1:
        memos.sort(key=lambda column: (len(header[column]), header[column]))  # parts 1, 2, 3
    columns = {role: c for role, c in (found | chosen).items() if c >= 0 and role != "memo"}
    # Of several ways to state the amount, keep the one whose signs cannot be mistaken.
    for way in _WAYS:
        if all(role in columns for role in way):
            columns = {r: c for r, c in columns.items() if r in way or r not in MONEY}
            break
    return columns, [column for column in memos if column >= 0]
