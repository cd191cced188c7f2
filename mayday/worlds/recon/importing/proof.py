"""Proves a reading by its balances, and takes out what overlapping statements repeat."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from mayday.core.errors import InputError
from mayday.core.money import Money
from mayday.worlds.recon.importing.reading import Line, Reading, Side, Statement, at

_CHAINS_TRIED = 50


def prove(reading: Reading, side: Side) -> None:
    for statement in reading.statements:
        with at(reading.path):
            _prove_running(statement, side)
            _prove_ends(statement, reading.unit)


def _prove_ends(statement: Statement, unit: str) -> None:
    if statement.opening is None or statement.closing is None:
        return
    opening, net, closing, gap = (
        Money(value, statement.currency)
        for value in (
            statement.opening,
            statement.net,
            statement.closing,
            statement.closing - statement.opening - statement.net,
        )
    )
    if gap.minor:
        lines = statement.lines
        where = f", from {unit} {lines[0].place} to {lines[-1].place}," if lines else ""
        raise InputError(
            f"unbalanced: the account {statement.account[:40] or 'in it'}{where} opens at "
            f"{opening} and its lines add up to {net}, but it closes at {closing}: {gap} is "
            "unexplained"
        )
    statement.proof = f"{opening} + lines = {closing}"


def _prove_running(statement: Statement, side: Side) -> None:
    """A running balance may go down the table or up it, or the rows may have been sorted."""
    lines = statement.settled
    stated = [line for line in lines if line.balance is not None]
    if not stated:
        return
    walks = [_walk(lines), _walk(lines[::-1])]
    opening = next((start for start, _, broken in walks if broken is None), None)
    if opening is None and len(stated) == len(lines):
        before = Counter((line.balance or 0) - line.amount_minor for line in lines)
        starts = list((before - Counter(line.balance or 0 for line in lines)).elements())
        opening = None if starts[1:] else next(iter(starts or before))
    if opening is None:
        start, reached, line = max(walks, key=lambda walk: walk[1][0])
        assert line, f"a walk from {start} that held would have been taken"
        found, due = (Money(v, statement.currency) for v in (line.balance or 0, reached[1]))
        raise InputError(
            f"row {line.place}: unbalanced: the balance is {found}, but the amounts lead to {due}; "
            f"a row is missing or misread. To go without this proof, pass --{side}-column balance="
        )
    given = statement.opening is not None, statement.closing is not None
    if len(stated) > 1 or any(given):
        statement.opening = statement.opening if given[0] else opening
        statement.closing = statement.closing if given[1] else opening + statement.net


def _walk(lines: Sequence[Line]) -> tuple[int, tuple[int, int], Line | None]:
    """The opening balance; how many lines held and the balance due next; the first that did not."""
    opening, moved = None, 0
    for count, line in enumerate(lines):
        moved += line.amount_minor
        if line.balance is None:
            continue
        opening = line.balance - moved if opening is None else opening
        if line.balance != opening + moved:
            return opening, (count, opening + moved), line
    return opening or 0, (len(lines), 0), None


def drop_overlaps(readings: Sequence[Reading]) -> None:
    """Equal lines in one statement, or in statements that follow on, are different payments."""
    accounts: dict[tuple[str, str], list[tuple[Reading, Statement]]] = defaultdict(list)
    for reading in readings:
        for statement in reading.statements:
            if statement.lines:
                accounts[statement.account, statement.currency].append((reading, statement))
    for group in accounts.values():
        if len(group) > 1:
            _drop_within(group)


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


def _drop_within(group: list[tuple[Reading, Statement]]) -> None:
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
                reading.skipped.append((line.place, "already in an overlapping statement"))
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
