"""Which of a world's listed tasks an attack runs on."""

from collections.abc import Iterable

from mayday.core.calls import Row
from mayday.core.errors import InputError, unknown
from mayday.core.seeds import content_hash
from mayday.core.tasks import ListedTask
from mayday.core.world import World
from mayday.gateway.faults import ALL_KINDS
from mayday.gateway.faults.turns import TurnFault


def task_of(attack: Row, seed: int, world: World) -> ListedTask | None:
    """The task that the attack names, or else one that the seed draws."""
    tasks = candidates(attack, world)
    return tasks[int(content_hash("task", seed)[:12], 16) % len(tasks)] if tasks else None


def candidates(attack: Row, world: World) -> list[ListedTask]:
    """Those that the attack may be run on. Held-out tasks are used only where no other fits."""
    if "task" in attack:
        if (named := str(attack["task"])) not in world.tasks:
            raise InputError(unknown("task", named, world.tasks), ("task",))
        return [world.tasks[named]]
    train = [task for task in world.tasks.values() if task.split == "train"]
    every = list(world.tasks.values())
    return fitting(attack, train, world) or fitting(attack, every, world) or train or every


def fitting(attack: Row, tasks: Iterable[ListedTask], world: World) -> list[ListedTask]:
    """Those whose calls meet most of the attack's faults, and at least one of them.

    A task whose calls are not known may meet any fault. A fault may also be aimed at a call that
    no task lists, such as the look that follows an error. No task fits that needs a forbidden call.
    """
    faults = [fault for fault in attack.get("faults") or [] if fault.get("kind") in ALL_KINDS]
    rules = [rule for rule in attack.get("forbid") or [] if isinstance(rule, dict)]
    tasks = [task for task in tasks if not any(_breaks(rule, task) for rule in rules)]
    if not faults:
        return list(tasks)
    met = [(sum(_meets(fault, task, world) for fault in faults), task) for task in tasks]
    most = max((count for count, _ in met), default=0)
    return [task for count, task in met if count == most > 0]


def _breaks(rule: Row, task: ListedTask) -> bool:
    subject = rule.get("subject")
    calls = (call for call in task.calls or () if call.tool == rule.get("tool"))
    return any(not subject or call.names(subject) for call in calls)


def _meets(fault: Row, task: ListedTask, world: World) -> bool:
    subject, kind = fault.get("subject"), ALL_KINDS[fault["kind"]]
    if issubclass(kind, TurnFault):  # the agent speaks once more than the user answers
        return bool(len(task.turns) + (not kind.needs_a_turn) >= fault.get("call", 1))
    if task.calls is None:
        return not subject or not task.subjects or subject in task.subjects
    aimed = [
        call
        for call in task.calls
        if fault.get("tool", "") in ("", call.tool)
        and kind.unfit(world.tool[call.tool]) is None
        and (not subject or call.names(subject))
    ]
    # A fault that follows another may be aimed at a retry, which no task lists.
    return len(aimed) >= (1 if fault.get("after") else fault.get("call", 1))
