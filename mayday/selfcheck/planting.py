"""Runs the careful agent with one defect planted, and sees whether the defect fired."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from mayday.agents.edge import Tools
from mayday.agents.python import load_agent
from mayday.core.calls import Call, Json, Reply, Row, Task, copied
from mayday.core.defects import Defect, Tamper
from mayday.core.errors import ToolError
from mayday.core.tools import FINISH
from mayday.core.trace import Change, RunSpec, State, Trace
from mayday.core.world import Books, Instance, World
from mayday.runner.run import run


class Planting:
    def __init__(self, defect: Defect, world: World, spec: RunSpec) -> None:
        self._defect, self._world, self._spec = defect, world, spec
        self._labels: dict[str, str] = {}
        self._fired: list[str] = []

    def run(self) -> tuple[Trace, str | None]:
        """The trace, and the tool on which the defect first changed something."""
        world = replace(self._world, open=self._open)
        agent = self._agent if self._defect.agent else load_agent(self._spec.agent)
        trace = run(self._spec, stand_ins=(world, agent))
        noted = [step.asked.tool for step in trace.steps if step.notes]
        return trace, next(iter(self._fired + noted), None)

    def _open(self, setup: Row, seed: int) -> Instance:
        instance = self._world.open(setup, seed)
        self._labels = instance.labels
        if tamper := self._defect.simulator:
            return replace(
                instance, books=_Tampered(instance.books, self._world, tamper, self._fired)
            )
        return instance

    def _agent(self, task: Task, tools: Tools) -> Json:
        bent = Tools(lambda call: self._bent(call, tools), disk=tools.disk)
        return bent.call(FINISH, **load_agent(self._spec.agent)(task, bent))

    def _bent(self, call: Call, tools: Tools) -> Reply:
        assert self._defect.agent
        exchanges: list[tuple[Call, Reply]] = []

        def send(sent: Call) -> Reply:
            try:
                reply = Reply(tools.call(sent.tool, **sent.args))
            except ToolError as error:
                reply = Reply.failed(error.code, error.message, error.retry_after)
            exchanges.append((sent, Reply(copied(reply.value), reply.error)))
            return reply

        told = None
        try:
            told = self._defect.agent(call, send, self._labels)
            return told
        finally:
            if exchanges != [(call, told)]:
                self._fired.append(call.tool)


class _Tampered:
    def __init__(self, books: Books, world: World, tamper: Tamper, fired: list[str]) -> None:
        self._books, self._world, self._tamper, self._fired = books, world, tamper, fired
        self._log: list[Change] = []

    def execute(self, call: Call, now: datetime) -> Reply:
        if self._world.tool[call.tool].effect != "write":
            return self._books.execute(call, now)
        reply, changes = self._tamper(call, self._books, now)
        self._log += changes
        if reply.error is None:
            self._fired.append(call.tool)
        return reply

    def changes(self) -> Sequence[Change]:
        log, self._log = self._log, []
        return [*log, *self._books.changes()]

    def apply(self, changes: Iterable[Change]) -> None:
        self._books.apply(changes)

    def snapshot(self) -> State:
        return self._books.snapshot()

    def close(self) -> None:
        self._books.close()
