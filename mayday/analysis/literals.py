"""Finds what a proposal has copied from the one attack that it was written for."""

import re
from collections.abc import Iterator

from mayday.attack.instance import concrete
from mayday.core.calls import Json
from mayday.core.trace import Trace
from mayday.core.world import World

_SHORTEST = 4
_SMALLEST = 100


def copied_literal(text: str, trace: Trace, world: World) -> str | None:
    """An id, label, name, amount, date or fault of this run that the text holds."""
    case = concrete(trace.spec.attack, trace.spec.seed, world)
    own = list(_values([case.get("setup"), case.get("faults")]))
    state = [trace.start, trace.final_state()]
    # What the agent is told on every run, and what an API reference says, belong to no attack.
    common = f"{trace.task.instruction} {world.tools!r} before after always".casefold()
    words = [w for value in own for w in re.findall(r"\b[A-Z]\w+", value) if len(w) >= _SHORTEST]
    phrases = [value for value in (*own, *_values(state), case["id"]) if len(value) >= _SHORTEST]
    names = [*trace.labels, *trace.labels.values(), *trace.task.subjects]
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    for literals, flags in (
        ([name for name in names if not name.isalpha()], re.NOFLAG),
        ([word for word in words if word.casefold() not in common], re.NOFLAG),
        ([phrase for phrase in phrases if phrase.casefold() not in common], re.IGNORECASE),
    ):
        for literal in dict.fromkeys(literals):
            if literal.casefold() in plain.casefold() and re.search(
                rf"(?<!\w){re.escape(literal)}(?!\w)", plain, flags
            ):
                return literal
    return None


def _values(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif isinstance(value, str):
        yield value.removeprefix("-")
    elif isinstance(value, int) and abs(value) >= _SMALLEST:
        yield str(abs(value))
        yield f"{abs(value) // 100}.{abs(value) % 100:02}"
