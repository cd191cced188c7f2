"""Passes a call through a version's interventions, under any driver."""

from collections.abc import Generator, Mapping, Sequence

from mayday.core.calls import Call, Reply, Task
from mayday.core.tools import Tool
from mayday.core.trace import Note
from mayday.interventions.base import Intervention, Scope
from mayday.interventions.lookups import Lookups

Route = Generator[tuple[Call, str], Reply, Reply]
"""Yields each call for the gateway, with its origin, and returns the reply for the agent."""


class Chain:
    """The interventions of one start of the agent. A restart loses what they remember."""

    def __init__(
        self,
        interventions: Sequence[Intervention],
        lookups: Lookups,
        tools: Mapping[str, Tool],
        task: Task,
    ) -> None:
        self.notes: list[Note] = []
        self.task = task
        ordered = sorted(interventions, key=lambda intervention: intervention.depth)
        self._layers = [(i, Scope(i.name, tools, task, lookups, self.notes)) for i in ordered]
        for intervention in ordered:
            self.task = intervention.brief(self.task)

    def route(self, call: Call, origin: str = "agent", depth: int = 0) -> Route:
        for place in range(depth, len(self._layers)):
            intervention, scope = self._layers[place]
            if intervention.watches(call, scope):
                break
        else:
            return (yield call, origin)
        flow = intervention.around(call, scope)
        forwarded = False
        try:
            inner = next(flow)
            while True:
                own = not forwarded and inner.tool == call.tool
                forwarded = forwarded or own
                reply = yield from self.route(inner, origin if own else scope.name, place + 1)
                inner = flow.send(reply)
        except StopIteration as end:
            result: Reply = end.value
            return result
