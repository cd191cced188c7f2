"""Says of each intervention what it does, why it is there, and how many calls it adds."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from mayday.core.tools import Tool
from mayday.core.trace import Trace
from mayday.interventions.base import Intervention, listing
from mayday.interventions.version import Account, Version

PRECAUTION = "A precaution: it was added unasked, and it lost no work when it was tried."
UNNEEDED = "A precaution: no regression does worse without it."
INHERITED = "It came with the version that this campaign began from."


class Usage(Struct, frozen=True):
    """The tool calls of some runs on clean books."""

    runs: int
    asked: int
    added: dict[tuple[str, str], int]
    """By the operator that made them, and the tool that the agent was asking for."""


def usage(traces: Sequence[Trace], tools: Mapping[str, Tool]) -> Usage:
    steps = [step for trace in traces for step in trace.steps]
    added = Counter(
        (effect.origin, step.asked.tool)
        for step in steps
        for effect in step.effects
        if effect.call.tool in tools and effect.origin not in ("agent", "world")
    )
    return Usage(len(traces), sum(step.asked.tool in tools for step in steps), dict(added))


def accounts(
    version: Version, grounds: Mapping[tuple[str, str], str], used: Usage | None
) -> list[Account]:
    """`grounds` go by slot and tool. A read that two guards share counts for the first."""
    every = version.interventions
    extra = [0] * len(every)
    for (name, tool), calls in used.added.items() if used else ():
        alike = [place for place, one in enumerate(every) if one.name == name]
        if alike:
            extra[next((p for p in alike if tool in every[p].tools), alike[0])] += calls
    return [
        Account(
            does=one.describe(),
            evidence=_evidence(one, grounds),
            extra_calls=round(calls / used.runs, 1) if used and used.runs else None,
            agent_calls=round(used.asked / used.runs, 1) if used and used.runs else None,
            runs=used.runs if used else 0,
        )
        for one, calls in zip(every, extra, strict=True)
    ]


def _evidence(one: Intervention, grounds: Mapping[tuple[str, str], str]) -> str:
    tools: dict[str, list[str]] = {}
    for tool in one.tools:
        tools.setdefault(grounds.get((one.slot, tool), INHERITED), []).append(tool)
    if len(tools) == 1:
        return next(iter(tools))
    return " ".join(f"On {listing(on)}: {why[0].lower()}{why[1:]}" for why, on in tools.items())
