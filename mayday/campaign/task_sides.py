"""Which of a world's tasks a campaign trains on, and which it holds out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.attack.fitting import candidates, fitting
from mayday.attack.instance import with_values
from mayday.attack.loader import Attack
from mayday.attack.vary import draw
from mayday.core.calls import Call, Row
from mayday.core.errors import InputError
from mayday.core.seeds import stream
from mayday.core.tasks import ListedTask, Split
from mayday.core.world import World
from mayday.interventions.version import Version

Seen = Mapping[str, tuple[Call, ...]]
"""By the id of a task."""


@dataclass(frozen=True)
class TaskSides:
    """Copies of one task count once, and none that training meets is held out."""

    train: Sequence[ListedTask] = ()
    gate: Sequence[ListedTask] = ()
    sealed: Sequence[ListedTask] = ()


def divided(attacks: Sequence[Attack], world: World) -> tuple[list[Attack], TaskSides]:
    """The attacks to train on, and the tasks of each side.

    An attack that only a held-out task fits brings that task into training, unless the user chose
    its side.
    """
    trained = {task.content: task for task in world.tasks.values() if task.split == "train"}
    if world.tasks and not trained:
        raise InputError("every task is held out; give at least one `split: train`")
    training = []
    for attack in attacks if world.tasks else ():
        tasks = candidates(_drawn(attack, world), world)
        if tasks[0].split != "train":
            task = next((one for one in tasks if not one.split_is_given), None)
            if task is None:
                raise InputError(
                    f"{attack.source}: this attack needs the task {tasks[0].id!r}, which is held "
                    f"out as {tasks[0].split}; give that `split: train`, or move the attack to "
                    "the holdout"
                )
            trained.setdefault(task.content, task)
            attack = attack.changed(task=task.id)
        training.append(attack)

    def held_out(split: Split) -> list[ListedTask]:
        tasks = {task.content: task for task in world.tasks.values() if task.split == split}
        return [task for content, task in tasks.items() if content not in trained]

    sides = TaskSides(list(trained.values()), held_out("gate"), held_out("sealed"))
    return training or list(attacks), sides


def fitted(attack: Attack, tasks: Sequence[ListedTask], world: World) -> list[ListedTask]:
    """Those of the tasks that the attack can be run on."""
    if attack.task:
        named = world.tasks[attack.task].content
        return [task for task in tasks if world.tasks[task.id].content == named]
    case, known = _drawn(attack, world), [task for task in tasks if task.calls is not None]
    sure = fitting(case, known, world) if case.get("faults") else []
    return sure or fitting(case, tasks, world)


def calls_seen(lab: Lab, clean: Sequence[Case], version: Version | None) -> Seen:
    """What the agent calls in these runs with no fault, for the tasks that list no calls."""
    world = lab.world
    cases = [case for case in clean if world.tasks[case.attack.task].calls is None]
    return {
        trace.listed.id: tuple(s.asked for s in trace.steps if s.asked.tool in world.tool)
        for _, trace in (lab.traced(cases, version) if cases else ())
        if trace.listed and trace.ending.kind != "broken"
    }


def with_calls(tasks: Sequence[ListedTask], seen: Seen) -> list[ListedTask]:
    """Only to tell which attacks fit them. Runs are never judged by these calls."""
    return [replace(task, calls=seen.get(task.id, task.calls)) for task in tasks]


def in_turn(tasks: Sequence[ListedTask], count: int, *purpose: object) -> list[str]:
    """So many ids, in an order of the purpose's own. None comes again before all have come."""
    ids = sorted(task.id for task in tasks)
    stream("tasks", *purpose).shuffle(ids)
    return [ids[number % len(ids)] for number in range(count)]


def _drawn(attack: Attack, world: World) -> Row:
    return with_values(attack.data, draw(attack.data.get("vary", {}), 0), world)
