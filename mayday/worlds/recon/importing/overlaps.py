"""Takes out the lines that overlapping statements repeat."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mayday.core.money import Money
from mayday.worlds.recon.importing.reading import Line, Reading, Statement

_CHAINS_TRIED = 50
_REPEATED = "already in an overlapping statement"

Held = list[tuple[Reading, Statement]]


def drop_overlaps(readings: Sequence[Reading]) -> None:
    """Equal lines in one statement, or in statements that follow on, are different payments."""
    accounts: dict[tuple[str, str], Held] = defaultdict(list)
    for reading in readings:
        for statement in reading.statements:
            if statement.lines:
                accounts[statement.account, statement.currency].append((reading, statement))
    for group in accounts.values():
        if len(group) > 1:
            _drop_notified(group)
            _drop_within([(reading, statement) for reading, statement in group if statement.lines])


def _drop_notified(group: Held) -> None:
    """A notification may itemize a batch, which the proved statement of that day has as one."""
    days = {
        line.date
        for reading, statement in group
        if statement.proof and reading.format in ("CAMT.053", "MT940")
        for line in statement.lines
    }
    for reading, statement in group:
        if reading.format == "CAMT.054":
            reading.skipped += [
                (one.place, _REPEATED) for one in statement.lines if one.date in days
            ]
            statement.lines = [line for line in statement.lines if line.date not in days]


@dataclass
class _Chain:
    """Statements that follow on from each other, so that none repeats a line of another."""

    opening: int | None
    closing: int | None
    days: tuple[str, str]
    file: int
    marks: Counter[object] = field(default_factory=Counter)

    def joins(self, other: "_Chain") -> bool:
        """Take in a statement that comes right after or before this chain."""
        (first, last), (start, end) = self.days, other.days
        if None in (self.opening, self.closing, other.opening, other.closing):
            return self.file == other.file
        if other.opening == self.closing and last <= start:
            self.closing = other.closing
        elif other.closing == self.opening and end <= first:
            self.opening = other.opening
        else:
            return False
        self.days = min(first, start), max(last, end)
        return True


def _drop_within(group: Held) -> None:
    # Two formats word one payment differently.
    worded_alike = len({reading.format for reading, _ in group}) == 1
    chains: list[_Chain] = []
    kept: Counter[object] = Counter()
    wholes: set[object] = set()
    for reading, statement in group:
        marks = [_mark(line, worded_alike) for line in statement.lines]
        days = sorted(line.date for line in statement.lines)
        own = _Chain(statement.opening, statement.closing, (days[0], days[-1]), id(reading))
        whole = (own.opening, own.closing, tuple(marks))
        recent = [] if whole in wholes else chains[: -_CHAINS_TRIED - 1 : -1]
        chain = next((chain for chain in recent if chain.joins(own)), own)
        wholes.add(whole)
        lines, statement.lines = statement.lines, []
        for line, mark in zip(lines, marks, strict=True):
            chain.marks[mark] += 1
            if chain.marks[mark] > kept[mark]:
                kept[mark] += 1
                statement.lines.append(line)
            else:
                reading.skipped.append((line.place, _REPEATED))
        if chain is own:
            if chains and own.opening is not None and len(statement.lines) == len(lines):
                reading.notes.append(_gap(statement))
            chains.append(own)


def _mark(line: Line, worded: bool) -> tuple[object, ...]:
    words = (line.key, line.reference, line.counterparty, line.memo) if worded else ()
    return line.date, line.amount_minor, line.status, *words


def _gap(statement: Statement) -> str:
    opening = Money(statement.opening or 0, statement.currency)
    return (
        f"a statement of {statement.account or 'the account'} opens at {opening}, where no earlier "
        "one closes; one may be missing"
    )
