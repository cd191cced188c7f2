"""Takes every call to the books, fires the faults that are due, and records what happened."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mayday.core.calls import Call, Reply, Row
from mayday.core.clock import Clock, iso
from mayday.core.errors import unknown
from mayday.core.report import problem_with_report
from mayday.core.seeds import stream
from mayday.core.tools import ABORT, FINISH, NOW, SAY, SLEEP, Tool
from mayday.core.trace import Effect
from mayday.core.world import Instance, World
from mayday.gateway.aim import Aim
from mayday.gateway.faults.base import Batch, Fault
from mayday.gateway.faults.decisions import ReplacedDecision
from mayday.gateway.passage import Passage, Server

LATENCY_MS = {"read": 40, "write": 120}
MAX_SLEEP_SECONDS = 7 * 86_400


class Gateway:
    def __init__(self, world: World, instance: Instance, faults: Sequence[Fault], seed: int):
        self.clock = Clock(instance.opened_at)
        self.report: Row | None = None
        """The arguments of `finish`, once it has been called."""
        self.batch: Batch | None = None
        """Set while the agent's parallel calls pass, one after another."""
        self._world = world
        self._instance = instance
        self._server = Server(instance, self.clock)
        # Seeded by kind and tool, not by place, so that removing one fault leaves the rest alone.
        self._aims = [Aim(fault, stream(seed, fault.kind, fault.tool)) for fault in faults]
        self._aimed_at = {
            name: [aim for aim in self._aims if aim.fault.tool in ("", name)] for name in world.tool
        }
        self._in_flight: list[tuple[int, Effect]] = []
        self._effects: list[Effect] = []
        self._turns: Iterator[str] = iter(())

    def start_agent(self, step: int) -> None:
        # An agent that starts again has lost the conversation, so the user goes through it anew.
        self._turns = iter(self._instance.listed.turns if self._instance.listed else ())
        if self._instance.on_start:
            self._instance.on_start(self.clock.server_time())
        if made := tuple(replace(c, author="world") for c in self._instance.books.changes()):
            self._server.log += [(self.clock.ms, change) for change in made]
            self._record(Effect(Call("start"), Reply(), step, "world", self.clock.ms, changes=made))
        self._land(self.clock.ms)

    def call(self, call: Call, origin: str, step: int) -> Reply:
        began_ms = self.clock.ms
        tool = self._world.tool.get(call.tool)
        if tool and not (problem := tool.problem(call.args)):
            reply = self._through_faults(call, tool, origin, step)
        else:
            reply = Reply.failed("invalid", problem or "") if tool else self._control(call, origin)
            self._record(Effect(call, reply, step, origin, began_ms, self.clock.ms - began_ms))
        self._land(self.clock.ms)
        return reply

    def decided(self, call: Call) -> Call:
        """A model has chosen this call. It stands, unless a fault puts another in its place."""
        tool, labels = self._world.tool.get(call.tool), self._instance.labels
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        for aim in self._aims:
            fault = aim.fault
            if (
                tool
                and isinstance(fault, ReplacedDecision)
                and aim.covers(call, tool, labels, fired)
            ):
                other = fault.other(call, tool, labels, self._instance.task.subjects, aim.rng)
                if other != call and aim.count():
                    aim.fired += 1
                    return other
        return call

    def take(self) -> list[Effect]:
        """The effects since this was last asked."""
        effects, self._effects = self._effects, []
        return effects

    def put_back(self, effects: Sequence[Effect]) -> None:
        """Return effects that were taken for a step which is not kept."""
        self._effects[:0] = effects

    def settle(self) -> None:
        """Let every late write land."""
        self._land(max((due_ms for due_ms, _ in self._in_flight), default=0))

    def aims(self) -> list[Row]:
        labels = self._instance.labels
        return [
            {
                "kind": aim.fault.kind,
                "tool": aim.fault.tool,
                "subject": labels.get(aim.fault.subject),
                "fired": aim.fired,
            }
            for aim in self._aims
        ]

    def _control(self, call: Call, origin: str) -> Reply:
        if call.tool == NOW:
            return Reply(iso(self.clock.agent_time()))
        if call.tool == SAY:
            if not isinstance(call.args.get("text"), str):
                return Reply.failed("invalid", "text: give what to tell the user, as text")
            return Reply(next(self._turns, None))
        if call.tool == SLEEP:
            seconds = call.args.get("seconds")
            if not isinstance(seconds, int | float) or not 0 <= seconds <= MAX_SLEEP_SECONDS:
                return Reply.failed("invalid", f"seconds: give 0 to {MAX_SLEEP_SECONDS}")
            # Waits that run side by side do not add up.
            began_ms = self.batch.began_ms if self.batch and origin == "agent" else self.clock.ms
            self.clock.advance(max(began_ms + round(seconds * 1000) - self.clock.ms, 0))
        elif call.tool == FINISH:
            if problem := problem_with_report(call.args, self._world.outcomes):
                return Reply.failed("invalid", problem)
            self.report = call.args
        elif call.tool != ABORT:
            known = [*self._world.tool, SLEEP, NOW, FINISH]
            return Reply.failed("invalid", unknown("tool", call.tool, known))
        return Reply()

    def _through_faults(self, call: Call, tool: Tool, origin: str, step: int) -> Reply:
        began_ms = self.clock.ms
        self.clock.advance(1)
        passage = Passage(self._server, tool, self.batch if origin == "agent" else None)
        if aims := self._aimed_at[tool.name]:
            passage.waiting = self._due(aims, call, passage)
        reply = Reply()
        try:
            reply = passage.execute(call)
        finally:  # also when the agent is restarted before it hears the reply
            self.clock.advance(LATENCY_MS[tool.effect] - 1)
            kinds: tuple[str, ...] = ()
            damaged = False
            for aim in passage.fired:
                aim.fired += 1
                kinds += (aim.fault.kind,)
                damaged |= aim.fault.damages
            effect = Effect(
                call,
                reply,
                step,
                origin,
                began_ms,
                self.clock.ms - began_ms,
                faults=kinds,
                damaged=damaged,
                actual=passage.actual if passage.actual != reply else None,
                changes=tuple(passage.changes),
            )
            self._record(effect)
            for due_ms, late in passage.deferred:
                self._in_flight.append((due_ms, Effect(late, reply, step, origin, late=True)))
        return reply

    def _due(self, aims: Sequence[Aim], call: Call, passage: Passage) -> list[Aim]:
        fired = {aim.fault.id for aim in self._aims if aim.fired}
        due = [
            aim
            for aim in aims
            if aim.covers(call, passage.tool, passage.labels, fired)
            and aim.fault.reaches(call, passage)
            and aim.count()
        ]
        return sorted(due, key=lambda aim: not aim.fault.on_batches)

    def _land(self, until_ms: int) -> None:
        """Each write lands at its own time, even in mid-sleep, and after the calls it follows."""
        if not self._in_flight:
            return
        present_ms = self.clock.ms
        self._in_flight.sort(key=lambda pair: pair[0])
        while self._in_flight and self._in_flight[0][0] <= until_ms:
            due_ms, sent = self._in_flight.pop(0)
            self.clock.ms = at_ms = min(max(due_ms, self._server.touched_ms + 1), until_ms)
            passage = Passage(self._server, self._world.tool[sent.call.tool])
            reply = passage.execute(sent.call)
            self._record(replace(sent, reply=reply, at_ms=at_ms, changes=tuple(passage.changes)))
        self.clock.ms = present_ms

    def _record(self, effect: Effect) -> None:
        self._effects.append(effect)
