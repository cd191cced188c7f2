"""Proves a reading by its balances, and says which lines they do not cover."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mayday.core.errors import InputError
from mayday.core.money import Money
from mayday.worlds.recon.importing.reading import Line, Reading, Statement, at


class _Walk(NamedTuple):
    """The running balances, followed through the lines in one order."""

    lines: Sequence[Line]
    opening: int
    held: int
    """How many lines came before the first wrong balance."""
    due: int = 0
    """What that balance should have been."""


def prove(reading: Reading) -> None:
    for statement in reading.statements:
        with at(reading.path):
            before, after = _follow_balances(statement)
            _check_ends(statement, reading.unit)
        _state_proof(statement, before, after)
        statement.remedy = None  # it holds every cell of the table


def _check_ends(statement: Statement, unit: str) -> None:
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


def _state_proof(statement: Statement, before: Sequence[Line], after: Sequence[Line]) -> None:
    """`before` and `after` are the lines that lie outside the first and the last balance."""
    if statement.opening is None or statement.closing is None:
        return
    early, late = ([line for line in lines if not line.status] for lines in (before, after))
    count, outside = len(statement.settled), len(early) + len(late)
    if outside and outside == count:
        return
    start = Money(statement.opening + sum(line.amount_minor for line in early), statement.currency)
    end = Money(statement.closing - sum(line.amount_minor for line in late), statement.currency)
    share = f"{count - outside:,} of {count:,} " if outside else ""
    statement.proof = f"{start} + {share}lines = {end}"
    statement.uncovered = sorted(line.place for line in (*early, *late))


def _follow_balances(statement: Statement) -> tuple[Sequence[Line], Sequence[Line]]:
    """Check the running balances, and give the lines before and after those that they cover."""
    if all(line.balance is None for line in statement.settled):
        return (), ()
    walk = _best_walk(statement)
    if walk.held < len(walk.lines):
        line = walk.lines[walk.held]
        found, due = (Money(v, statement.currency) for v in (line.balance or 0, walk.due))
        advice = f"; {statement.remedy(statement, line.place)}" if statement.remedy else ""
        raise InputError(
            f"row {line.place}: unbalanced: the balance is {found}, but the amounts lead to {due}"
            + advice
        )
    stated = [n for n, line in enumerate(walk.lines) if line.balance is not None]
    # With no opening balance, the first running balance is taken on trust, and its line with it.
    before = walk.lines[: stated[0] + 1] if statement.opening is None else ()
    after = walk.lines[stated[-1] + 1 :] if statement.closing is None else ()
    if len(stated) > 1 or (statement.opening, statement.closing) != (None, None):
        if statement.opening is None:
            statement.opening = walk.opening
        if statement.closing is None:
            statement.closing = walk.opening + statement.net
    return before, after


def _best_walk(statement: Statement) -> _Walk:
    """One that holds and meets the stated balances, else one that holds, else the longest."""
    tried = []
    for walk in _walks(statement):
        meets = statement.opening in (None, walk.opening)
        meets &= statement.closing in (None, walk.opening + statement.net)
        if meets and walk.held == len(walk.lines):
            return walk
        tried.append(walk)
    whole = (walk for walk in tried if walk.held == len(walk.lines))
    return next(whole, max(tried[:2], key=lambda walk: walk.held))


def _walks(statement: Statement) -> Iterator[_Walk]:
    """Balances go down the table or up it, the rows may be sorted, and pending ones may count."""
    settled = statement.settled
    for lines in [settled, statement.lines][: 1 + (len(settled) < len(statement.lines))]:
        yield _walk(lines)
        yield _walk(lines[::-1])
        if all(line.balance is not None for line in lines):
            yield from _unsorted(lines)


def _walk(lines: Sequence[Line]) -> _Walk:
    opening, moved = None, 0
    for count, line in enumerate(lines):
        moved += line.amount_minor
        if line.balance is None:
            continue
        opening = line.balance - moved if opening is None else opening
        if line.balance != opening + moved:
            return _Walk(lines, opening, count, opening + moved)
    return _Walk(lines, opening or 0, len(lines))


def _unsorted(lines: Sequence[Line]) -> Iterator[_Walk]:
    """Every line but one starts from a balance that another line ends on."""
    starts = [(line.balance or 0) - line.amount_minor for line in lines]
    loose = list((Counter(starts) - Counter(line.balance or 0 for line in lines)).elements())
    if len(loose) < 2:
        first = starts.index((loose or starts)[0])
        yield _Walk([*lines[first:], *lines[:first]], starts[first], len(lines))
