"""The order in which a hunt takes a world's training tasks."""

from random import Random

from mayday.core.world import World


class TaskOrder:
    """First come the tasks that call a tool which no earlier one did, the most writes first."""

    def __init__(self, world: World, rng: Random) -> None:
        left = [task for task in world.tasks.values() if task.split == "train"]
        rng.shuffle(left)
        tools = {task.id: {call.tool for call in task.calls or ()} for task in left}
        writes = {tool.name for tool in world.tools if tool.effect == "write"}
        first: list[str] = []
        unmet = set[str]().union(*tools.values())
        while unmet:
            new = {id_: own & unmet for id_, own in tools.items()}
            gains = {id_: (len(own & writes), len(own)) for id_, own in new.items()}
            first.append(max(gains, key=gains.__getitem__))
            unmet -= tools.pop(first[-1])
        self._ids, self._leading = [*first, *tools], len(first)
        self._taken = self._others = 0

    @property
    def size(self) -> int:
        return len(self._ids)

    @property
    def untried(self) -> bool:
        """Whether some tool is called only by tasks that have not had their turn."""
        return self._taken < self._leading

    def begin(self) -> None:
        """The leading tasks come again. The others go on from where they were."""
        self._taken = 0

    def take(self) -> str | None:
        if not self._ids:
            return None
        if self.untried:
            self._taken += 1
            return self._ids[self._taken - 1]
        self._others += 1
        return self._ids[(self._leading + self._others - 1) % len(self._ids)]
