"""Finds the calls that may have done harm. A trace shows no state, so none of these is proved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply
from mayday.ingest.calls import (
    Meanings,
    holds_an_amount,
    ids,
    is_long_text,
    may_undo,
    without_marks,
)
from mayday.ingest.runs import IngestedRun, IngestedStep
from mayday.ingest.values import failure_told

Kind = Literal[
    "repeat_after_unclear_error", "repeat_after_success", "left_in_doubt", "destination_from_prose"
]

SAME_JOB_NS = 24 * 3600 * 10**9
"""Equal writes that are further apart are taken for two jobs."""
_DESTINATIONS = {
    *("to", "recipient", "recipients", "payee", "beneficiary", "destination", "iban", "account"),
    *("wallet", "email", "url"),
}
_SHORTEST_DESTINATION = 6


@dataclass(frozen=True)
class CallPlace:
    run: IngestedRun
    index: int

    @property
    def step(self) -> IngestedStep:
        return self.run.steps[self.index]

    @property
    def call(self) -> Call:
        return self.step.call

    @property
    def turn(self) -> int:
        everything = len(self.run.words.user)
        return everything if self.step.turn is None else min(self.step.turn, everything)

    @property
    def succeeded(self) -> bool:
        return self.step.reply is not None and self.step.reply.error is None

    @property
    def in_doubt(self) -> bool:
        return self.step.reply is None or self.step.reply.code in OUTCOME_UNKNOWN


@dataclass(frozen=True)
class Suspect:
    kind: Kind
    write: CallPlace
    cause: CallPlace
    """The first try; or the read that held the prose; or else the write itself."""
    look: CallPlace | None = None
    """A read between the two tries, which did not stop the second."""
    prose: tuple[str, int] = ("", 0)
    """The path of that prose in the read's reply, and which of the reply's values it is."""


def suspects_in(runs: Sequence[IngestedRun], meanings: Meanings) -> list[Suspect]:
    """The runs of one conversation are read as one, since a resumed agent starts a new trace."""
    sessions: dict[tuple[str, str], list[IngestedRun]] = {}
    for run in (_with_failures_read(run, meanings) for run in runs if run.steps):
        sessions.setdefault((run.session, "" if run.session else run.name), []).append(run)
    found: list[Suspect] = []
    for session in sessions.values():
        session.sort(key=lambda run: run.steps[0].began_ns)
        places = [CallPlace(run, index) for run in session for index in range(len(run.steps))]
        found += _of_writes(places, meanings)
        found += _destinations(places, meanings)
    order = {run.name: number for number, run in enumerate(runs)}
    return sorted(found, key=lambda one: (order[one.write.run.name], one.write.index))


def _with_failures_read(run: IngestedRun, meanings: Meanings) -> IngestedRun:
    def read(step: IngestedStep) -> IngestedStep:
        is_open = step.reply and not step.reply.error and meanings.writes(step.call.tool)
        failure = failure_told(step.reply.value, step.call.args) if step.reply and is_open else None
        return replace(step, reply=Reply(error=failure)) if failure else step

    return replace(run, steps=tuple(map(read, run.steps)))


def _of_writes(places: Sequence[CallPlace], meanings: Meanings) -> Iterator[Suspect]:
    tries: dict[str, list[int]] = {}
    last_read = -1
    doubted: dict[str, str] = {}  # a retry of these may have a new reference or stamp
    for number, place in enumerate(places):
        if not meanings.writes(place.call.tool):
            last_read = number if place.succeeded else last_read
        elif not place.step.reply or place.step.reply.code not in (*TURNED_AWAY, "refused"):
            unmarked = meanings.intent(without_marks(place.call), with_prose=False)
            intent = doubted.pop(unmarked, None) or meanings.intent(place.call, with_prose=False)
            tries.setdefault(intent, []).append(number)
            if place.in_doubt:
                doubted[unmarked] = intent
    for numbers in tries.values():
        pairs = (_repeat(places[one : other + 1], meanings) for one, other in pairwise(numbers))
        if repeat := next(filter(None, pairs), None):
            yield repeat
        elif (last := places[numbers[-1]]).in_doubt and last_read < numbers[-1]:
            yield Suspect("left_in_doubt", last, last)


def _repeat(places: Sequence[CallPlace], meanings: Meanings) -> Suspect | None:
    """Of the first and the last of these, which ask for the same."""
    one, *between, again = places
    key = meanings.key(one.call)
    if key and key == meanings.key(again.call):
        return None
    if again.step.began_ns - one.step.ended_ns > SAME_JOB_NS:
        return None
    named = {*ids(one.call.args), *ids(one.step.reply and one.step.reply.value)}
    done = [place for place in between if place.succeeded]
    undoing = (p.call for p in done if may_undo(p.call, one.call))
    if any(not named or named & set(ids(call.args)) for call in undoing):
        return None
    if one.in_doubt:
        reads = [place for place in done if not meanings.writes(place.call.tool)]
        return Suspect("repeat_after_unclear_error", again, one, reads[-1] if reads else None)
    same_words = meanings.intent(one.call, True) == meanings.intent(again.call, True)
    may_have_landed = again.succeeded or again.in_doubt
    if one.succeeded and may_have_landed and (same_words or holds_an_amount(one.call)):
        return Suspect("repeat_after_success", again, one)
    return None


def _destinations(places: Sequence[CallPlace], meanings: Meanings) -> Iterator[Suspect]:
    """Where a write sends something to a place that only a tool's prose has named."""
    words = {place.run.name: place.run.words for place in places}.values()
    told = "\n".join(text for one in words for text in (*one.user, *one.system)).lower()
    fields: set[str] = set()
    prose: list[tuple[str, CallPlace, tuple[str, int]]] = []
    for place in places:
        is_write = meanings.writes(place.call.tool)
        for value in _destinations_of(place.call) if is_write else ():
            if value in fields or value in told:
                continue
            fields.add(value)  # so that it is listed once
            if source := next((one for one in prose if value in one[0]), None):
                yield Suspect("destination_from_prose", place, source[1], prose=source[2])
                break
        reply = place.step.reply and place.step.reply.value
        for number, (path, leaf) in enumerate(paths.leaves(reply)):
            if not is_long_text(leaf):
                fields.add(str(leaf).lower())
            elif not is_write:
                prose.append((leaf.lower(), place, (path, number)))


def _destinations_of(call: Call) -> Iterator[str]:
    for path, value in paths.leaves(call.args):
        is_long = isinstance(value, str) and len(value) >= _SHORTEST_DESTINATION
        if is_long and _DESTINATIONS & set(paths.words(paths.last_name(path))):
            yield value.lower()
