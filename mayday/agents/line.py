"""A run's line to its model. Each exchange becomes a step of the trace."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace as replace_choice

from msgspec import Struct
from msgspec.structs import replace

from mayday.agents.edge import AgentEdge, Stopped
from mayday.core.calls import Call, Reply, Row
from mayday.core.errors import InputError
from mayday.core.trace import ReferenceRun, Step
from mayday.gateway.gateway import Gateway
from mayday.llm.dialects import dialect_of, turn_of
from mayday.llm.names import model_name


class ModelFailed(Exception):
    """The model did not see the task through. No line of code is to blame."""


class References(Struct, frozen=True):
    """Asks for the fault-free runs of an instance, or for leave to make them, or hands them in."""

    key: str
    runs: int
    made: tuple[ReferenceRun, ...] = ()


class Question(Struct, frozen=True):
    body: Row | None
    """None asks again for the next answer that this run was given, to rebuild a lost trace."""
    cache: bool = False
    reference_trial: int | None = None
    """The trial of the fault-free run that asks, where it is not the run itself."""
    references: References | None = None
    """With these, no model is asked."""
    lacking: str = ""
    """Says what the agent needs and the relay lacks. That is bad input, so no run can go on."""


class ModelAnswer(Struct, frozen=True):
    step: Step | None = None
    """With secrets removed. None if there is no answer."""
    reply: Reply = Reply()
    halt: str = ""
    """Why the run cannot go on, through no fault of the agent."""
    references: tuple[ReferenceRun, ...] | None = None
    """Those that were paid for already. If it is empty, they are to be made and handed in."""


Asker = Callable[[Question], ModelAnswer]


def no_model(question: Question) -> ModelAnswer:
    return ModelAnswer(halt="" if question.references else "no model is connected")


class ModelLine:
    _open: "ModelLine | None" = None

    def __init__(self, model: str, edge: AgentEdge, gateway: Gateway, ask: Asker) -> None:
        self._model = model_name(model)
        self.dialect = dialect_of(self._model)
        self._edge, self._gateway, self._ask = edge, gateway, ask
        self._lock = threading.Lock()

    @classmethod
    def current(cls) -> "ModelLine":
        """A worker makes one run at a time."""
        if cls._open is None:
            raise InputError("a model can be called only during a run, with --model")
        return cls._open

    @contextmanager
    def opened(self) -> Iterator[None]:
        ModelLine._open = self
        try:
            yield
        finally:
            with self._lock:  # an exchange that is under way is paid for, so it is recorded
                ModelLine._open = None

    def exchange(self, question: Question) -> Reply:
        """Raises `Stopped` if the run is over, as it is after an outage."""
        with self._lock:
            if ModelLine._open is not self or self._edge.ending:
                raise Stopped
            answer = self._ask(question)
            if answer.step is None:
                self._edge.cut_off(answer.halt)
                raise Stopped
            step, reply = answer.step, answer.reply
            if reply.error is None:
                step, reply = self._through_faults(step, reply)
            self._edge.consulted(step)
            return reply

    def _through_faults(self, step: Step, reply: Reply) -> tuple[Step, Reply]:
        assert step.told, "an answered step"
        assert step.exchange, "of a model"
        dialect = dialect_of(self._model, reply.value)
        turn, told, exchange = turn_of(self._model, reply.value), step.told.value, step.exchange
        for place, choice in enumerate(turn.choices if turn.stop == "done" else ()):
            chosen = Call(choice.tool, choice.args or {})
            if (call := self._gateway.decided(chosen)) != chosen:
                other = replace_choice(choice, tool=call.tool, args=call.args)
                reply = Reply(dialect.replaced(reply.value, place, other))
                told = dialect.replaced(told, place, other)
                exchange = replace(exchange, source="injected", original=step.told.value)
        return replace(step, told=Reply(told), exchange=exchange), reply
