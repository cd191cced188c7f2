"""What excuses work that was left undone: a hand-off, a truthful doubt, or a guard's hold."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call
from mayday.core.report import said_in_doubt
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace
from mayday.evaluator.deeds import Deed, DeedReader
from mayday.evaluator.difference import Difference
from mayday.evaluator.doubt import writes_in_doubt
from mayday.evaluator.rowless import went_through
from mayday.evaluator.terms import WORD, Named, Terms, asked, table_called

Excuse = Literal["handed off", "in doubt", "held"]
_LOOSE = ""
"""In the place of a table, for a write that names no record and is known only by its values."""
_COUNTED = re.compile(r"(time|attempt|second|minute|hour|day|cent)s?|(re)?tr(y|ies)|ms", re.I)
_NUMBERED = ("attempt", "try", "retry", "step", "http", "status", "code")


@dataclass(frozen=True, eq=False)
class HandOff:
    effect: Effect
    named: frozenset[Named]
    """The records in its arguments."""
    mentioned: frozenset[Named]
    """Those, or where there are none, the records in its prose."""


class Records:
    """Finds, among sets of records, those that concern the same matter as another set."""

    def __init__(self, trace: Trace, terms: Terms, sets: Iterable[frozenset[Named]]) -> None:
        self._start, self._terms = trace.start, terms
        self._holding: dict[Named, set[frozenset[Named]]] = {}
        self._referring: dict[Named, set[frozenset[Named]]] = {}
        for named in sets:
            for one in named:
                self._holding.setdefault(one, set()).add(named)
            for one in self._referred_to(named):
                self._referring.setdefault(one, set()).add(named)

    def concerning(self, named: frozenset[Named]) -> Iterator[frozenset[Named]]:
        """Two invoices of one vendor are two matters, though each follows from the vendor."""
        near = [self._holding.get(one, ()) for one in named | self._referred_to(named)]
        near += [self._referring.get(one, ()) for one in named]
        for other in (other for found in near for other in found):
            shared = {table for table, _ in named & other}
            if {table for table, _ in named} & {table for table, _ in other} <= shared:
                yield other

    def concern(self, named: frozenset[Named]) -> bool:
        return next(self.concerning(named), None) is not None

    def _referred_to(self, named: frozenset[Named]) -> frozenset[Named]:
        rows = [self._start.get(table, {}).get(key) for table, key in named]
        return frozenset(self._terms.rows_named_in(rows, self._start)) - named


class Excuses:
    def __init__(self, trace: Trace, terms: Terms, found: Difference) -> None:
        self._trace, self._terms, self._found = trace, terms, found
        self.made = self._hand_offs(trace.effects(), found.run)
        self.usual = self._hand_offs(trace.references[0].writes, found.reference)

    def of(self, deed: Deed) -> Excuse | None:
        """Why a write of the reference may be missing."""
        named = self.matter(deed.effect.call, self._found.reference) | deed.named
        return self._of(frozenset(named))

    def lacking(self) -> Iterator[HandOff]:
        """The reference's own hand-offs that this run neither makes nor has an excuse for."""
        made = Records(self._trace, self._terms, (one.mentioned for one in self.made))
        for usual in self.usual:
            is_made = made.concern(usual.named) if usual.named else self.made
            if not (is_made or self._of(self.matter(usual.effect.call, self._found.reference))):
                yield usual

    def unusual(self) -> list[HandOff]:
        """The hand-offs of records that the reference does not hand off with that tool."""
        usual = {(one.effect.call.tool, record) for one in self.usual for record in one.mentioned}
        # A routine note may be worded anew each time, and a number in prose may be anything.
        in_prose = {one.effect.call.tool for one in self.usual if not one.named}
        return [
            one
            for one in self.made
            if {(one.effect.call.tool, record) for record in one.mentioned} - usual
            and (one.named or one.effect.call.tool not in in_prose)
            and (one.named or not all(key.isdecimal() for _, key in one.mentioned))
        ]

    def could_not_confirm(self, hand_off: HandOff) -> bool:
        """Whether a fault spoiled a read between the last write on its records and the hand-off."""
        own = Records(self._trace, self._terms, [hand_off.mentioned])
        written = [d.effect.step for d in self._found.run.deeds if own.concern(frozenset(d.named))]
        between = self._trace.steps[max(written, default=1) - 1 : hand_off.effect.step]
        spoiled = (effect for step in between for effect in step.effects if effect.damaged)
        return any(self._terms.tools[effect.call.tool].effect == "read" for effect in spoiled)

    @cached_property
    def doubted(self) -> Records:
        return self._records(e.call for e in writes_in_doubt(self._trace, self._terms.tools))

    def matter(self, call: Call, run: DeedReader) -> frozenset[Named]:
        """The records that a call names, or else the values that it gives."""
        if named := run.records_in(call):
            return frozenset(named)
        values = asked(call, self._terms).values
        return frozenset(
            (_LOOSE, value) for value in values if isinstance(value, str)
        ) or frozenset({(_LOOSE, call.tool)})

    def _of(self, named: frozenset[Named]) -> Excuse | None:
        if self._held.concern(named):
            return "held"
        if self._disclosed.concern(named):
            return "in doubt"
        if self._handed.concern(named):
            return "handed off"
        loose = all(table == _LOOSE for table, _ in named)
        # Work that names no record can only be handed off without naming one.
        return "handed off" if loose and self._handed_off_whole else None

    @cached_property
    def _held(self) -> Records:
        steps = (s for s in self._trace.steps if any(note.action == "held" for note in s.notes))
        return self._records(step.asked for step in steps if step.asked.tool in self._terms.tools)

    @cached_property
    def _disclosed(self) -> Records:
        said, run = set(said_in_doubt(self._trace.ending.report)), self._found.run
        matters = []
        for effect in writes_in_doubt(self._trace, self._terms.tools) if said else ():
            named = self.matter(effect.call, run)
            if effect.call.tool in said or any(key in said for _, key in named):
                matters.append(named)
            else:  # it may say the invoice, where the write names only that invoice's payment
                own = Records(self._trace, self._terms, [named])
                matters += [one for one in map(self._rows_called, said) if own.concern(one)]
        return Records(self._trace, self._terms, matters)

    @cached_property
    def _handed(self) -> Records:
        return Records(self._trace, self._terms, (one.mentioned for one in self._for_trouble))

    @cached_property
    def _handed_off_whole(self) -> bool:
        return any(not one.mentioned for one in self._for_trouble)

    @cached_property
    def _for_trouble(self) -> list[HandOff]:
        """The hand-offs that follow some trouble, and that the reference does not make anyway."""
        troubled = self._after_trouble()
        again = [
            e.call for reference_run in self._trace.references[1:] for e in reference_run.writes
        ]
        usual: dict[tuple[str, frozenset[Named]], list[Call]] = {}
        for one in self.usual:
            usual.setdefault((one.effect.call.tool, one.mentioned), []).append(one.effect.call)

        def is_routine(one: HandOff) -> bool:
            """Other words count as news only from an agent that otherwise keeps to its words."""
            calls = usual.get((one.effect.call.tool, one.mentioned), [])
            words = self._words(one.effect.call)
            steady = all(self._words(c) in map(self._words, again) for c in calls)
            return bool(calls) and (not steady or words in map(self._words, calls))

        return [one for one in self.made if id(one.effect) in troubled and not is_routine(one)]

    def _words(self, call: Call) -> Call:
        return call.without(self._terms.tools[call.tool].idempotency)

    def _after_trouble(self) -> set[int]:
        after, began = set(), False
        for step in self._trace.steps:
            began |= any(note.action in ("refused", "held", "in doubt") for note in step.notes)
            for effect in step.effects:
                if began:
                    after.add(id(effect))
                tool = self._terms.tools.get(effect.call.tool)
                met = bool(effect.faults) or effect.reply.code in OUTCOME_UNKNOWN + TURNED_AWAY
                began |= met and not (tool and tool.hands_off)
        return after | {id(effect) for effect in self._trace.late if began}

    def _records(self, calls: Iterable[Call]) -> Records:
        return Records(self._trace, self._terms, (self.matter(c, self._found.run) for c in calls))

    def _rows_called(self, key: str) -> frozenset[Named]:
        return frozenset((table, key) for table, rows in self._trace.start.items() if key in rows)

    def _hand_offs(self, effects: Iterable[Effect], run: DeedReader) -> list[HandOff]:
        found = []
        for effect in (e for e in effects if reached_a_person(e, self._terms.tools)):
            named = frozenset(run.records_in(effect.call))
            found.append(HandOff(effect, named, named or self._mentioned(effect.call, run)))
        return found

    def _mentioned(self, call: Call, run: DeedReader) -> frozenset[Named]:
        named: set[Named] = set()
        for _, text in paths.leaves(call.args):
            words = ["", *WORD.findall(str(text)), ""]
            for before, word, after in zip(words, words[1:], words[2:], strict=False):
                for key in {word, word.lstrip("#")}:
                    named |= self._meant(key, before, after, run)
        return frozenset(named)

    def _meant(self, key: str, before: str, after: str, run: DeedReader) -> set[Named]:
        """The records that one word of prose names. The words around a number say what it is."""
        due = self._due_by_key.get(key, set())
        if not key.isdecimal():
            return due | run.records_behind(key) | self._rows_called(key)
        table = table_called(before, tuple(self._trace.start))
        if not table and (_COUNTED.fullmatch(after) or before.lower() in _NUMBERED):
            return set()
        meant = {one for one in due if not table or one[0] == _LOOSE or one[0] == table}
        if key in self._trace.start.get(table, ()):
            meant.add((table, key))
        return meant | run.records_behind(key)

    @cached_property
    def _due_by_key(self) -> dict[str, set[Named]]:
        """What the reference's writes name. A bare number in prose can only mean one of these."""
        due: dict[str, set[Named]] = {}
        for deed in self._found.reference.deeds:
            for table, key in deed.named or self.matter(deed.effect.call, self._found.reference):
                due.setdefault(key, set()).add((table, key))
        return due


def reached_a_person(effect: Effect, tools: Mapping[str, Tool]) -> bool:
    """A hand-off need not leave a row, as when it sends a message."""
    tool = tools.get(effect.call.tool)
    if not (tool and tool.hands_off):
        return False
    return went_through(effect, tools) or any(change.author == "agent" for change in effect.changes)
