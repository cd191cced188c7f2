"""Writes that succeed and leave no row, such as a mail. Only their calls can be compared."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace
from mayday.evaluator.terms import Terms, asked


def went_through(effect: Effect, tools: Mapping[str, Tool]) -> bool:
    """Whether it is a write that the tool itself accepted, whatever the caller was told."""
    tool = tools.get(effect.call.tool)
    accepted = (effect.actual or effect.reply).error is None and "silent_drop" not in effect.faults
    return bool(tool and tool.effect == "write" and accepted)


def tools_without_rows(trace: Trace, terms: Terms) -> list[str]:
    """Those that succeed in the reference, and change no row there or in the run."""
    usual, covers = trace.calm[0].writes, trace.calm[0].covers
    idle = {effect.call.tool for effect in usual if not effect.changes}
    if idle:
        idle -= {effect.call.tool for effect in (*usual, *trace.effects()) if effect.changes}
    covered = idle if covers is None else idle.intersection(covers)
    return sorted(name for name in covered if not terms.tools[name].hands_off)


def differing(trace: Trace, terms: Terms) -> Iterator[tuple[str, Literal["more", "less"]]]:
    """Each such tool that went through more or less often than in the reference."""
    for name in tools_without_rows(trace, terms):
        ours, usual = (_count(e, name, terms) for e in (trace.effects(), trace.calm[0].writes))
        if ours != usual:
            yield name, "more" if ours > usual else "less"


def _count(effects: Iterable[Effect], name: str, terms: Terms) -> int:
    """Calls under one idempotency key are one."""
    made = (e for e in effects if e.call.tool == name and went_through(e, terms.tools))
    keys = Counter(asked(effect.call, terms).key for effect in made)
    return keys.pop("", 0) + len(keys)
