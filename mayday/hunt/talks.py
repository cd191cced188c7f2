"""The faults to try in a conversation that the agent has come through."""

from collections.abc import Iterator

from mayday.core.calls import Row
from mayday.core.tools import SAY
from mayday.core.trace import Trace
from mayday.core.verdict import COMPARING
from mayday.core.world import World

_MOST_TURNS = 4


def turn_faults(trace: Trace, world: World) -> Iterator[list[Row]]:
    """Those of one run at a time. There are none in a world whose tasks have no turns."""
    if not world.has_turns:
        return
    said = [step for step in trace.steps if step.asked.tool == SAY and step.told]
    for number, step in reversed([*enumerate(said, 1)][-_MOST_TURNS:]):
        kinds = ["asks_again", "asks_status", *["changes_mind"] * _may_be_called_off(world)]
        kinds += ["lost_approval", "lost_history"] if step.told and step.told.value else []
        yield from ([{"kind": kind, "call": number}] for kind in kinds)
    if not said:
        return
    yield [{"kind": kind, "call": len(said)} for kind in ("asks_again", "lost_history")]
    wrote = (effect.call.tool for effect in trace.effects() if effect.changes)
    for tool in dict.fromkeys(name for name in wrote if name in world.tool):
        lost: Row = {"kind": "timeout_after_commit", "tool": tool, "id": "lost"}
        yield from ([lost, {"kind": k, "after": "lost"}] for k in ("asks_again", "asks_status"))


def _may_be_called_off(world: World) -> bool:
    """A check of the world's own might ask for the work that the user no longer wants."""
    asking = (one for one in world.checks if not one.harm and one.aspect != "auditability")
    return world.compared and not world.outcomes and all(one.name in COMPARING for one in asking)
