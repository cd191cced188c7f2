"""Holds one run to a contract, call by call."""

from collections.abc import Sequence

import networkx as nx

from mayday.contracts.contract import Contract
from mayday.contracts.derive import tool_steps, unnamed
from mayday.core.calls import Call, Reply
from mayday.core.tools import SLEEP
from mayday.core.trace import Step, Trace
from mayday.recording.records import Divergence
from mayday.recording.session import Route, Session, StepRequest
from mayday.recording.values import difference, same_call, shown


class Monitor(Session):
    def __init__(self, terms: Contract, recorded: Trace, others: Sequence[Trace]) -> None:
        super().__init__()
        self.ended = False
        """Whether the agent came to finish."""
        self._terms = terms
        self._order = terms.graph()
        self._recorded = recorded
        self._unused = list(recorded.steps)
        self._others = [run for run in others if run.task == recorded.task and run is not recorded]
        self._early: tuple[int, str, str] | None = None
        """The first call that came too soon: its step, its tool, and the tool that it needed."""

    def route(self, request: StepRequest) -> Route:
        if request.kind == "model":
            return (yield from self.live(request))
        if request.kind == "finish":
            self._finish()
        if request.kind == "tool":
            self._hold(request.call)
            reply = self._tool_reply(request.call)
        elif request.kind == "finish" or request.call.tool == SLEEP:
            reply = Reply()
        elif read := self._take(self._unused, request.call):
            reply = read
        else:  # a clock read or an id more than the recording has
            return (yield from self.live(request))
        return self.answer(self.begin(request, "recorded"), reply)

    def first_divergence(self) -> Divergence | None:
        """A run goes on past a call that came too soon, only to see if the other comes at all."""
        if self._early is None:
            return self.divergence
        step, tool, needed = self._early
        if any(later.asked.tool == needed for later in self.steps[step - 1 :]):
            return Divergence(step, "out of order", f"{tool} was called before {needed}")
        return Divergence(step, "missing", f"{needed} had not answered before {tool} was called")

    def _hold(self, call: Call) -> None:
        if ban := self._terms.ban_on(call):
            having = f" with {shown(ban.args)}" if ban.args else ""
            self.diverge("forbidden", f"the agent called {call.tool}{having}")
        if call.tool not in (*self._terms.requires, *self._terms.permits):
            self.diverge("unexpected", f"{call.tool} is neither required nor permitted")
        if self._early is None and call.tool in self._order:
            answered = {e.asked.tool for e in self.steps if e.told and not e.told.error}
            if needed := nx.ancestors(self._order, call.tool) - answered:
                first = min(needed, key=lambda t: (len(nx.ancestors(self._order, t)), t))
                self._early = (len(self.steps) + 1, call.tool, first)

    def _finish(self) -> None:
        self.ended = True
        calls = [step.asked for step in self.steps if step.kind == "tool"]
        if skipped := [t for t in self._terms.requires if all(c.tool != t for c in calls)]:
            self.diverge("missing", f"the agent finished without calling {', '.join(skipped)}")
        for tool in self._terms.for_each_subject:
            if left := unnamed(self._recorded.task.subjects, tool, calls):
                self.diverge("missing", f"the agent finished without calling {tool} on {left[0]}")

    def _tool_reply(self, call: Call) -> Reply:
        if reply := self._take(self._unused, call) or self._from_another(call):
            return reply
        made = [e.asked for e in tool_steps(self._recorded) if e.asked.tool == call.tool]
        if not made:
            cause = f"{call.tool} is permitted, but this recording holds no reply to it"
            self.diverge("unrecorded", f"{cause}; record such a run")
        if any(same_call(self._kept(other), self._kept(call), self.secrets) for other in made):
            self.diverge("unexpected", f"{call.tool} was called more often than in the recording")
        due = next((e.asked for e in self._unused if e.asked.tool == call.tool), made[-1])
        differs = difference(self._kept(due), self._kept(call), self.secrets)
        hint = "if that argument cannot change the reply, list it under `ignores`"
        self.diverge("unexpected", f"{call.tool}: {differs}; {hint}")

    def _from_another(self, call: Call) -> Reply | None:
        """Go over to a recording of the same task that gave every reply so far, and has this."""
        so_far = [step for step in self.steps if step.kind == "tool"]
        for other in self._others:
            unused = tool_steps(other)
            agrees = all(self._take(unused, step.asked) == step.told for step in so_far)
            if agrees and (reply := self._take(unused, call)):
                self._unused = unused + [step for step in self._unused if step.kind != "tool"]
                return reply
        return None

    def _take(self, unused: list[Step], call: Call) -> Reply | None:
        wanted = self._kept(call)
        for place, step in enumerate(unused):
            if step.told and same_call(self._kept(step.asked), wanted, self.secrets):
                return unused.pop(place).told
        return None

    def _kept(self, call: Call) -> Call:
        return call.without(*self._terms.ignores.get(call.tool, ()))
