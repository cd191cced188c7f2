"""A hash of what a run did, which is the same wherever and whenever it is made again."""

from collections.abc import Mapping

from mayday.core.calls import Call
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace


def digest(trace: Trace, tools: Mapping[str, Tool]) -> str:
    keys: dict[str, int] = {}

    def plain(call: Call) -> Call:
        """With a key that the agent made up replaced by its order of first use."""
        name = tools[call.tool].idempotency if call.tool in tools else None
        if name is None or not call.at(name):
            return call
        return call.with_value(name, keys.setdefault(str(call.at(name)), len(keys)))

    def seen(effect: Effect) -> object:
        return plain(effect.call), effect.reply, effect.faults, effect.changes

    steps = [(plain(s.asked), s.told, [seen(e) for e in s.effects]) for s in trace.steps]
    batches = [(step.batch, step.heard) for step in trace.steps if step.batch]
    return content_hash(steps, [seen(e) for e in trace.late], trace.ending.kind, *batches)[:16]
