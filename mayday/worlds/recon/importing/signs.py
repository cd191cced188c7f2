"""Decides which way the money of each line went."""

from collections.abc import Sequence
from typing import NamedTuple

from mayday.core.errors import InputError
from mayday.worlds.recon.importing import cards
from mayday.worlds.recon.importing.cards import mostly_negative, mostly_positive
from mayday.worlds.recon.importing.figures import INWARD, Figures
from mayday.worlds.recon.importing.grid import text_of
from mayday.worlds.recon.importing.headers import MONEY, folded, hints, meaning, role_of
from mayday.worlds.recon.importing.records import Table
from mayday.worlds.recon.importing.steps import Steps

_MOST_TYPES = 200
_OF_CARDS = {"card", "payment method"}
_MARKS = {"debit", "credit"}


class Movements(NamedTuple):
    nets: list[int]
    """One for each line. Money in is positive."""
    may_owe: bool = False
    """Whether the balances may be of what is owed, as a card's are."""


class _Direction(NamedTuple):
    """A column that says debit or credit."""

    column: int
    whole: bool
    """Whether it tells the way of every line, if only by a blank."""


def movements(table: Table, figures: Figures, steps: Steps) -> Movements:
    roles = table.layout.money()
    if len(roles) > 1:
        nets = _of_two_columns(table, figures, steps)
        # Balances tell which column they rise by, but not whether they are held or owed.
        guessed = table.layout.guessed and not table.layout.given.keys() & MONEY
        if guessed and cards.orientation(table, nets, steps)[0] < 0:
            column = table.layout.column
            column["in"], column["out"] = column["out"], column["in"]
            return Movements([-net for net in nets], may_owe=True)
        card = table.side == "bank" and steps.oppose(nets) and cards.is_a_card(table, nets)
        return Movements(nets, card)
    return _OneColumn(table, figures, steps, roles[0]).movements()


def _of_two_columns(table: Table, figures: Figures, steps: Steps) -> list[int]:
    """Either column may carry minus signs that only repeat what its header says."""
    layout, inward = table.layout, INWARD[table.side]
    out_role, in_role = sorted(layout.money(), key=inward.__getitem__)
    outs, ins = (figures.values(layout.column[role]) for role in (out_role, in_role))
    if mostly_negative(outs):
        name = layout.name(layout.column[out_role])
        table.notes.append(f"negative amounts in {name} are read as money out")
        return [out + in_ for out, in_ in zip(outs, ins, strict=True)]
    nets = [in_ - out for out, in_ in zip(outs, ins, strict=True)]
    if table.side == "bank" and mostly_negative(ins):
        turned = [-in_ - out for out, in_ in zip(outs, ins, strict=True)]
        if max(steps.held(turned), steps.held([-net for net in turned])) >= steps.held(nets):
            name = layout.name(layout.column[in_role])
            table.notes.append(f"negative amounts in {name} are read as money in")
            return turned
    return nets


class _OneColumn:
    def __init__(self, table: Table, figures: Figures, steps: Steps, role: str) -> None:
        self._table, self._steps, self._inward = table, steps, INWARD[table.side]
        self._column = table.layout.column[role]
        self._values = figures.values(self._column)
        written = figures.written(self._column)
        self._written = [written.get(record.number) for record in table.lines]
        self._told = self._inward[role] if role != "amount" else 0
        """Which way the user said that a positive amount goes."""

    def movements(self) -> Movements:
        table, values = self._table, self._values
        signed = any(value < 0 for value in values)
        if any(one and one.side for one in self._written):
            return Movements(self._by_marks(signed), may_owe=table.side == "bank")
        direction = None if signed and self._told else self._direction()
        if direction and not signed:
            nets = self._by_words(direction)
            return Movements(nets, bool(self._told) or cards.is_a_card(table, nets))
        if direction and (found := self._against_words(direction)):
            return found
        plus = [one.plus for one, value in zip(self._written, values, strict=True) if one and value]
        if not signed and any(plus) and self._told <= 0:
            if not all(plus):
                table.notes.append("amounts with no plus sign are read as money out")
            pairs = zip(self._written, values, strict=True)
            return Movements([v if one and one.plus else -v for one, v in pairs], may_owe=True)
        if self._told:
            return Movements(self._times(self._told_factor()), may_owe=True)
        if not signed and table.side == "bank" and (headed := self._by_headings()):
            return Movements(headed)
        factor, card = cards.orientation(table, values, self._steps)
        return Movements(self._times(factor), card)

    def _times(self, factor: int) -> list[int]:
        return [value * factor for value in self._values]

    def _told_factor(self) -> int:
        """A column whose own header says that it holds money out may carry minus signs."""
        layout = self._table.layout
        own = self._inward.get(role_of(layout.title(self._column))[0])
        if self._told > 0 or own != -1 or not mostly_negative(self._values):
            return self._told
        name = layout.name(self._column)
        self._table.notes.append(f"negative amounts in {name} are read as money out")
        return 1

    def _by_marks(self, signed: bool) -> list[int]:
        """Where only money in is marked, as on a card's statement, the rest is money out."""
        ways = [self._inward[one.side] if one and one.side else 0 for one in self._written]
        unmarked = self._told or (-1 if set(ways) == {0, 1} and not signed else 1)
        if unmarked < 0 and 0 in ways:
            self._table.notes.append("amounts with no debit or credit mark are read as money out")
        return [value * (way or unmarked) for value, way in zip(self._values, ways, strict=True)]

    def _direction(self) -> _Direction | None:
        table, layout = self._table, self._table.layout
        if "direction" in layout.column or "direction" in layout.given:
            column = layout.column.get("direction")
            return None if column is None else _Direction(column, self._tells_all(column, True))
        partial = None
        for column in sorted({*layout.unused(), *layout.extras, *layout.memos}):
            words = set(table.texts(column)) - {""}
            # What kind of card a customer paid with says nothing of the way.
            if len(words) > _MOST_TYPES or layout.cues(column) & _OF_CARDS:
                continue
            if words and self._tells_all(column, named=False):
                return _Direction(column, whole=True)
            said = {"debit", "out"} & set(map(self._way, words))
            if (said and column not in layout.memos) or self._may_tell_the_way(column, words):
                partial = partial or _Direction(column, whole=False)
        return partial

    def _may_tell_the_way(self, column: int, words: set[str]) -> bool:
        """For amounts with no signs: a header like "B/A" or "Is debit", or a type like "Refund"."""
        layout = self._table.layout
        if len(words) < 2 or self._told or min(self._values) < 0 or self._has_plus():
            return False
        if column in layout.named("type"):
            return any(hints("in a type", word) for word in words)
        halves = {folded(half)[:1] for half in layout.title(column).split("/")}
        flag = all(meaning("answer", word) for word in words)
        either = len(words) == len(halves) == 2 and halves == {folded(w)[:1] for w in words}
        return either or (flag and bool(hints("direction", layout.title(column)) & _MARKS))

    def _has_plus(self) -> bool:
        return any(one and one.plus for one in self._written)

    def _by_headings(self) -> list[int] | None:
        """A statement may list deposits under one heading, and withdrawals under another."""
        table = self._table
        first = {record.section: record.number for record in reversed(table.lines)}
        ways = {heading: self._way_of_heading(heading) for heading in first}
        if len(ways) < 2 or -1 not in ways.values():
            return None
        if unknown := {heading: first[heading] for heading in first if not ways[heading]}:
            raise self._unknown_words(unknown, "its heading")
        table.notes.append("signs from the headings")
        return [v * ways[r.section] for v, r in zip(self._values, table.lines, strict=True)]

    def _way_of_heading(self, heading: str) -> int:
        said = {self._way(heading)} - {""} or hints("columns", heading) - {"amount"}
        ways = {self._inward[role] for role in said if role in self._inward}
        return ways.pop() if len(ways) == 1 else 0

    def _way(self, word: str) -> str:
        way = self._table.wording.way(word)
        # A processor's purchases are its customers', so they are money in.
        customers = self._table.layout.named("net") and "purchase" in hints(
            "in a description", word
        )
        return "" if customers else way

    def _tells_all(self, column: int, named: bool) -> bool:
        words = {text_of(record.cells[column]) for record in self._table.sample}
        ways = {self._way(word) for word in words - {""}}
        if "" in ways or "" not in words:
            return "" not in ways
        # A lone letter may as well mean "cleared".
        clear = min(map(len, words - {""}), default=0) > 1 or not self._table.layout.title(column)
        marks = named or (ways <= _MARKS and clear and column not in self._table.layout.memos)
        return marks and len({self._inward[way] for way in ways}) == 1

    def _ways(self, column: int) -> tuple[list[str], dict[str, int]]:
        """Each line's word, and each word's way: 1 for in, -1 for out, and 0 if it is unknown."""
        words = [text_of(record.cells[column]) for record in self._table.lines]
        return words, {word: self._inward.get(self._way(word), 0) for word in dict.fromkeys(words)}

    def _by_words(self, direction: _Direction) -> list[int]:
        table, name = self._table, self._table.layout.name(direction.column)
        words, way = self._ways(direction.column)
        marked = {one for word, one in way.items() if word}
        if "" in way and direction.whole and len(marked) == 1:
            way[""] = -marked.pop()
            rest = "in" if way[""] > 0 else "out"
            table.notes.append(f"amounts with no mark in {name} are read as money {rest}")
        rows = zip(table.lines, words, self._values, strict=True)
        unknown = {word: row.number for row, word, value in rows if value and not way[word]}
        if unknown and not (
            self._told and direction.column != table.layout.column.get("direction")
        ):
            raise self._unknown_words(unknown, name)
        self._use(direction)
        return [v * (way[word] or self._told) for v, word in zip(self._values, words, strict=True)]

    def _unknown_words(self, unknown: dict[str, int], name: str) -> InputError:
        word, *others = unknown
        if not word:
            problem = f"{name} does not say which way the money went; write debit or credit there"
            return InputError(f"row {unknown[word]}: {problem}")
        option = self._table.wording.option
        rest = f", and likewise for {', '.join(repr(w[:40]) for w in others[:10])}" * bool(others)
        return InputError(
            f"row {unknown[word]}: {word[:40]!r} does not say which way the money went; pass "
            f"{option(word, 'in')} or {option(word, 'out')}{rest}"
        )

    def _use(self, direction: _Direction) -> None:
        layout = self._table.layout
        if direction.column in layout.unused():
            layout.extras[direction.column] = "direction"
        self._table.notes.append(f"signs from {layout.name(direction.column)}")

    def _against_words(self, direction: _Direction) -> Movements | None:
        """Amounts that have signs of their own may have them the other way round."""
        table, values = self._table, self._values
        words, way = self._ways(direction.column)
        outs, rest, ins = (
            [v for v, word in zip(values, words, strict=True) if v and way[word] == wanted]
            for wanted in (-1, 0, 1)
        )
        named = direction.column == table.layout.column.get("direction")
        wrong = sum(value > 0 for value in outs) + sum(value < 0 for value in ins)
        if not wrong or (not named and (table.side == "ledger" or mostly_negative(outs))):
            sure = bool(outs) or (direction.whole and not wrong)
            return Movements(values, cards.is_a_card(table, values)) if sure else None
        if table.side == "bank" and _turned(outs, rest, ins, exactly=named):
            name = table.layout.name(direction.column)
            table.notes.append(f"positive amounts are read as money out, as {name} shows")
            return Movements(self._times(-1), may_owe=True)
        if not rest and mostly_positive(outs) and mostly_positive(ins):
            table.notes.append("a negative amount is read as the reversal of its debit or credit")
            return Movements(self._by_words(direction))
        if not named and not outs:
            return None
        lines = zip(table.lines, values, words, strict=True)
        first = next(record.number for record, v, word in lines if v * way[word] < 0)
        raise InputError(
            f"row {first}: the sign contradicts {table.layout.name(direction.column)}; "
            + cards.sign_advice(table)
        )


def _turned(outs: Sequence[int], rest: Sequence[int], ins: Sequence[int], exactly: bool) -> bool:
    """Whether debits are positive and credits negative, and the other lines fit with that."""
    if exactly and (min(outs, default=0) < 0 or max(ins, default=0) > 0):
        return False
    if not outs:
        return max(ins) < 0 < min(rest, default=1)
    fits = mostly_negative(ins) if ins else not rest or not mostly_negative([*outs, *rest])
    return mostly_positive(outs) and fits
