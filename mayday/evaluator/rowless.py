"""Writes that succeed and leave no row, such as a mail. Only their calls can be compared."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from mayday.core import paths
from mayday.core.calls import Json
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace
from mayday.evaluator.deeds import DeedReader
from mayday.evaluator.difference import Difference
from mayday.evaluator.fields import looks_fresh
from mayday.evaluator.terms import Terms, asked

How = Literal["more often", "less often", "with other values"]


def went_through(effect: Effect, tools: Mapping[str, Tool]) -> bool:
    """Whether it is a write that the tool itself accepted, whatever the caller was told."""
    tool = tools.get(effect.call.tool)
    accepted = (effect.actual or effect.reply).error is None and "silent_drop" not in effect.faults
    return bool(tool and tool.effect == "write" and accepted)


def tools_without_rows(trace: Trace, terms: Terms) -> list[str]:
    """Those that succeed in the run or its reference, and change no row in either."""
    effects, covers = (*trace.references[0].writes, *trace.effects()), trace.references[0].covers
    idle = {e.call.tool for e in effects if not e.changes and went_through(e, terms.tools)}
    if idle:
        idle -= {effect.call.tool for effect in effects if effect.changes}
    covered = idle if covers is None else idle.intersection(covers)
    return sorted(name for name in covered if not terms.tools[name].hands_off)


def differing(trace: Trace, terms: Terms, found: Difference) -> Iterator[tuple[str, How]]:
    """Each such tool of the reference that went through otherwise in the run."""
    for name in tools_without_rows(trace, terms):
        ours, usual = (
            _count(e, name, terms) for e in (trace.effects(), trace.references[0].writes)
        )
        if not usual:  # it may well have found nothing to do
            continue
        first, *others = (_given(c.writes, name, terms, found.reference) for c in trace.references)
        varying = {path for other in others for path, _ in first ^ other}
        steady = {path for path, _ in first} - varying
        given = _given(trace.effects(), name, terms, found.run)
        if ours > usual:
            yield name, "more often"
        elif any(path in steady for path, _ in given - first):
            yield name, "with other values"
        elif ours < usual:
            yield name, "less often"


def _given(effects: Iterable[Effect], name: str, terms: Terms, run: DeedReader) -> set[Json]:
    """Each argument's path and value, but for those that an agent may make up anew."""
    made = (e for e in effects if e.call.tool == name and went_through(e, terms.tools))
    requests = (run.request(asked(effect.call, terms).facts) for effect in made)
    return {leaf for one in requests for leaf in paths.leaves(one) if not looks_fresh(leaf[1])}


def _count(effects: Iterable[Effect], name: str, terms: Terms) -> int:
    """Calls under one idempotency key are one."""
    made = (e for e in effects if e.call.tool == name and went_through(e, terms.tools))
    keys = Counter(asked(effect.call, terms).key for effect in made)
    return keys.pop("", 0) + len(keys)
