"""Attacks that need no author: the faults that any write can meet, on each write of some tasks."""

from collections.abc import Mapping, Sequence

from mayday.attack.loader import Attack
from mayday.core.calls import Row
from mayday.core.tasks import ListedTask
from mayday.core.world import World

SOURCE = "a stock attack"
TRAINED: Mapping[str, Row] = {
    "reply-lost": {"kind": "timeout_after_commit"},
    "write-lost": {"kind": "timeout_before_commit"},
}
SCORED: Mapping[str, Row] = {
    **TRAINED,
    "error-after-commit": {"kind": "server_error", "after_commit": True},
    "late-write": {"kind": "late_commit"},
    "restart": {"kind": "agent_restart"},
}


def first_attacks(world: World) -> list[Attack]:
    """What a campaign on a world with tasks begins with, if it is given no attacks."""
    train = [task for task in world.tasks.values() if task.split == "train"]
    no_fault = Attack({"id": "no-fault", "family": "no-fault", "setup": world.clean_setup}, SOURCE)
    return stock_attacks(TRAINED, train, world) or [no_fault]


def stock_attacks(
    faults: Mapping[str, Row], tasks: Sequence[ListedTask], world: World
) -> list[Attack]:
    """Where a task's calls are not known, it may use any tool that writes."""
    called = {call.tool for task in tasks for call in task.calls or ()}
    writes = [tool.name for tool in world.tools if tool.effect == "write" and not tool.hands_off]
    unknown = any(task.calls is None for task in tasks)
    return [
        Attack(
            {
                "id": f"{name}-on-{tool}",
                "family": name,
                "severity": "critical",
                "faults": [{**fault, "tool": tool}],
            },
            SOURCE,
        )
        for name, fault in faults.items()
        for tool in writes
        if unknown or tool in called
    ]
