"""Makes harder attacks from a known one, by aiming its faults at other calls."""

from collections.abc import Iterable, Iterator

from mayday.attack.loader import Attack
from mayday.core.calls import Row
from mayday.core.tools import Tool
from mayday.core.world import World
from mayday.gateway.bounds import bounds_of
from mayday.gateway.faults import ALL_KINDS

MOST_TIMES = 3
"""Every agent must ride out this many failures, so giving up is no way to pass."""
_OF_ANY_TOOL = ("kind", "id", "when", "reply", "after_commit", "last", "write", "unsaved", "pace")


def at_other_calls(attack: Attack, world: World, calls: dict[str, int]) -> Iterator[Attack]:
    """Each fault in turn at other calls of its own tool, of which there are `calls[tool]`."""
    for place, fault in enumerate(attack.faults):
        count = calls.get(fault.get("tool", ""), 1)
        loose = {k: v for k, v in fault.items() if k not in ("subject", "row", "call", "times")}
        if fault.get("subject") and "target" in ALL_KINDS[fault["kind"]].__struct_fields__:
            loose.setdefault("target", fault["subject"])
        times = MOST_TIMES if fault.get("times", 1) != 1 else 1
        for call in sorted({1, 2, (count + 1) // 2, count} & set(range(1, count + 1))):
            yield _with(attack, world, place, {**loose, "call": call, "times": times})
        if ALL_KINDS[fault["kind"]].damages:
            yield _with(attack, world, place, {**loose, "times": MOST_TIMES})


def at_other_tools(attack: Attack, world: World, tools: Iterable[Tool]) -> Iterator[Attack]:
    """Each fault in turn at another tool that it can fire on."""
    tools = list(tools)
    for place, fault in enumerate(attack.faults):
        for tool in tools:
            if moved := _moved(fault, tool, world):
                yield _with(attack, world, place, moved)


def _moved(fault: Row, tool: Tool, world: World) -> Row | None:
    if tool.name == fault.get("tool") or ALL_KINDS[fault["kind"]].unfit(tool) or "change" in fault:
        return None
    if not ALL_KINDS[fault["kind"]]().has_room(bounds_of(tool, world.tools)):
        return None
    moved = {**{key: fault[key] for key in _OF_ANY_TOOL if key in fault}, "tool": tool.name}
    return moved if fault.get("times", 1) == 1 else {**moved, "times": MOST_TIMES}


def _with(attack: Attack, world: World, place: int, fault: Row) -> Attack:
    faults = attack.faults
    # What was expected of one timing may be wrong for another, so the answer key judges.
    dropped = ("replay", "expect") if world.answer_key else ("replay",)
    return attack.without(*dropped).changed(faults=[*faults[:place], fault, *faults[place + 1 :]])
