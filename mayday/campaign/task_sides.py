"""Which of a world's tasks a campaign trains on, and which it holds out."""

from collections.abc import Sequence
from dataclasses import dataclass

from mayday.attack.fitting import candidates, fitting
from mayday.attack.instance import with_values
from mayday.attack.loader import Attack
from mayday.attack.vary import draw
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.seeds import stream
from mayday.core.tasks import ListedTask, Split
from mayday.core.world import World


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
        tasks = candidates(_drawn(attack.data, world), world)
        if tasks[0].split != "train":
            task = next((one for one in tasks if not one.split_is_given), None)
            if task is None:
                raise InputError(
                    f"{attack.source}: this attack needs the task {tasks[0].id!r}, which is held "
                    f"out as {tasks[0].split}; give that `split: train`, or move the attack to "
                    "the holdout"
                )
            trained.setdefault(task.content, task)
            attack = Attack({**attack.data, "task": task.id}, attack.source)
        training.append(attack)

    def held_out(split: Split) -> list[ListedTask]:
        tasks = {task.content: task for task in world.tasks.values() if task.split == split}
        return [task for content, task in tasks.items() if content not in trained]

    sides = TaskSides(list(trained.values()), held_out("gate"), held_out("sealed"))
    return training or list(attacks), sides


def fitted(attack: Row, tasks: Sequence[ListedTask], world: World) -> list[ListedTask]:
    """Those of the tasks that the attack can be run on."""
    if "task" in attack:
        return [task for task in tasks if task.content == world.tasks[attack["task"]].content]
    return fitting(_drawn(attack, world), tasks, world)


def in_turn(tasks: Sequence[ListedTask], count: int, *purpose: object) -> list[str]:
    """So many ids, in an order of the purpose's own. None comes again before all have come."""
    ids = sorted(task.id for task in tasks)
    stream("tasks", *purpose).shuffle(ids)
    return [ids[number % len(ids)] for number in range(count)]


def _drawn(attack: Row, world: World) -> Row:
    return with_values(attack, draw(attack.get("vary", {}), 0), world)
