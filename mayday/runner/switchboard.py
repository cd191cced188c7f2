"""Answers the runs' model calls, in the pool's process: from a recording, or else from the model.

The key, the meter and the recorded replies are here, so one budget covers every worker.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from msgspec import Struct, convert, json
from msgspec.structs import replace

from mayday.agents.line import ModelAnswer, Question, References
from mayday.core.calls import Call, Reply, Row
from mayday.core.errors import InputError, Paused
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.spend import MODEL, Exchange, Spend
from mayday.core.trace import TRACE_FORMAT, ReferenceRun, RunSpec, Step, Trace
from mayday.llm.bounds import stored_by
from mayday.llm.dialects import dialect_of
from mayday.llm.meter import Budget, Meter
from mayday.llm.model import Model
from mayday.llm.trouble import Outage, RequestRejected

MODEL_AGENT = "mayday.agents.model:agent"
_TOO_LONG = ("prompt is too long", "input is too long", "context")


class Recorded(Struct, frozen=True):
    """A model's answer, and what it cost when it was given."""

    reply: Reply
    spend: Spend


class Recordings:
    """Models' answers by `Exchange.key`. Runs that share a prefix find each other's here."""

    def __init__(self) -> None:
        self._held: dict[str, Recorded] = {}

    def get(self, key: str) -> Recorded | None:
        return self._held.get(key)

    def keep(self, key: str, given: Recorded, scrubbed: Recorded) -> None:
        """Called before the agent hears the answer. Only the `scrubbed` one may be written down."""
        self._held[key] = given


class Measured(Struct, frozen=True):
    """What has been learned of the agent's costs."""

    runs: int = 0
    cost: Spend = Spend()
    """Of those runs, had they reused nothing."""
    dearest_call: Spend = Spend()
    observed: bool = False
    references: int = 0
    """The fault-free runs that an instance has taken, at the declared cost."""


class Switchboard:
    def __init__(
        self,
        agent: str = "",
        model: Model | None = None,
        meter: Meter | None = None,
        *,
        analyzer: Model | None = None,
        is_own: bool = False,
        cost_per_run: float | None = None,
    ) -> None:
        """`agent` is the one whose runs may cost something. `is_own` says that it is a user's."""
        self.agent, self.model, self.is_own, self.cost_per_run = agent, model, is_own, cost_per_run
        self.meter = model.meter if model else meter or Meter(Budget())
        self.analyzer = analyzer
        self.name = str(model.name) if model else ""
        self.analyzer_log: Path | None = None
        """The analyzer's exchanges belong to no run, so they are added to this file."""
        self.answers = Recordings()
        self.stop: InputError | Paused | None = None
        """While this is set, no run of the agent begins."""
        self.in_order: list[Reply] = []
        """With no model: the replies to give, by their place, to requests that have changed."""
        self.observed, self.references = False, 0
        self._whole_runs, self._whole_cost = 0, Spend()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @property
    def measured(self) -> Measured:
        with self._lock:
            whole = self._whole_runs, self._whole_cost
            return Measured(*whole, self.meter.dearest, self.observed, self.references)

    @measured.setter
    def measured(self, earlier: Measured) -> None:
        self._whole_runs, self._whole_cost = earlier.runs, earlier.cost
        self.meter.dearest, self.observed = earlier.dearest_call, earlier.observed
        self.references = earlier.references

    @contextmanager
    def recording_in(self, answers: Recordings) -> Iterator[None]:
        before, self.answers = self.answers, answers
        try:
            yield
        finally:
            self.answers = before

    def recall(self, trace: Trace) -> list[Reply]:
        """Take in the answers of a stored run, and give them in their order."""
        self.name = self.name or trace.spec.model
        replies = []
        for step in trace.steps:
            if step.exchange and step.told:
                replies.append(
                    Reply(step.exchange.original) if step.exchange.original else step.told
                )
                if not step.exchange.drifted:
                    recorded = Recorded(replies[-1], step.exchange.spend)
                    self.answers.keep(step.exchange.key, recorded, recorded)
        return replies

    def stamped(self, spec: RunSpec) -> RunSpec:
        return replace(spec, model=self.name) if self.name and self.covers(spec) else spec

    def covers(self, spec: RunSpec) -> bool:
        return spec.agent == self.agent and spec.script is None

    def consult(self, body: Row) -> Row:
        """Ask the analyzer. Raises what `Model.ask` does."""
        assert self.analyzer, "the caller has checked"
        name = str(self.analyzer.name)
        key = content_hash(name, body)[:32]
        if (recorded := self.answers.get(key)) is None:
            reply, spend = self.analyzer.ask(body)
            told = Secrets().scrub({"model": name, "request": body, "reply": reply})
            recorded = Recorded(Reply(told["reply"]), spend)
            self.answers.keep(key, recorded, recorded)
            if self.analyzer_log:
                _append(self.analyzer_log, {"format": TRACE_FORMAT, **told, "spend": spend})
        return dict(recorded.reply.value)

    def typical_run(self) -> Spend | None:
        """The mean cost of a run that reuses nothing. None until one has been made."""
        with self._lock:
            return self._whole_cost.times(1 / self._whole_runs) if self._whole_runs else None

    def close(self) -> None:
        for model in filter(None, (self.model, self.analyzer)):
            model.close()

    def halt(self, error: InputError | Paused) -> None:
        with self._lock:
            if not isinstance(self.stop, InputError):
                self.stop = error

    def count(self, whole: Spend) -> None:
        with self._lock:
            self._whole_runs += 1
            self._whole_cost += whole

    def asking(self, key: str) -> threading.Lock:
        """Held while a key is looked up, so that runs side by side get one answer and pay once."""
        with self._lock:
            return self._asking.setdefault(key, threading.Lock())


def _append(log: Path, exchange: Row) -> None:
    try:
        with log.open("ab") as file:
            file.write(json.encode(exchange) + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {log}: {error.strerror}") from None


class ModelSession:
    """One run's model calls."""

    def __init__(self, board: Switchboard, spec: RunSpec, is_reference: bool = False) -> None:
        self._is_reference, self._references = is_reference, dict[int, ModelSession]()
        self.spec = board.stamped(spec)
        self.halt = ""
        """Why the run was not made, or was cut off."""
        self.is_called_off = False
        """Whether the budget had no room for its references, so that the agent never began."""
        self._runs = 1
        self._board, self._covered = board, board.covers(spec)
        self._given: list[ModelAnswer] = []
        self._given_again = 0
        self._whole = Spend()
        self._times: Counter[str] = Counter()
        self._last: Row = {}
        self._last_clean: Row = {}
        self._stored: dict[str, int] = {}
        self._secrets: Secrets | None = None

    def begin(self) -> bool:
        """Whether the run may be made."""
        board = self._board
        if self._covered and not board.stop:
            self._charge(1)
        if self._covered and board.stop:
            self.halt = str(board.stop)
        return not self.halt

    def _charge(self, runs: int) -> bool:
        """The declared cost of so many runs. False if the budget has no room for it."""
        board = self._board
        if board.cost_per_run:
            cost = Spend(usd=board.cost_per_run * runs)
            try:
                with board.meter.reserved(cost):
                    self._whole += cost
            except Paused as error:
                board.halt(error)
                return False
        return True

    def _referenced(self, asked: References) -> ModelAnswer:
        """They are runs of the agent too, and cost as much. They come before the run itself."""
        board = self._board
        if not (self._covered and board.cost_per_run):
            return ModelAnswer()
        if asked.made:
            made = Recorded(Reply(json.decode(json.encode(asked.made))), Spend())
            # Without its secrets a reference would misjudge a run, so such a one is not kept.
            is_clean = Secrets().scrub(made.reply.value) == made.reply.value
            if is_clean and not any(one.heard for one in asked.made):
                board.answers.keep(asked.key, made, made)
        elif kept := board.answers.get(asked.key):
            return ModelAnswer(references=convert(kept.reply.value, tuple[ReferenceRun, ...]))
        elif self._charge(asked.runs):
            self._runs, board.references = 1 + asked.runs, asked.runs
        else:
            board.meter.add(Spend(usd=-board.cost_per_run))
            self.halt, self.is_called_off = str(board.stop), True
        return ModelAnswer(halt=self.halt, references=())

    def end(self, acted: bool) -> None:
        board = self._board
        if not self._covered or self.halt:
            return
        board.count(sum((one._whole for one in self._references.values()), self._whole))
        if board.is_own and not board.observed and acted:
            unknown = board.cost_per_run is None
            board.meter.add(Spend(unobserved_runs=self._runs, usd=None if unknown else 0.0))
            if unknown and board.meter.budget:
                board.halt(InputError(UNOBSERVED))

    def answer(self, question: Question) -> ModelAnswer:
        if question.references:
            return self._referenced(question.references)
        if (trial := question.reference_trial) is not None:
            apart = ModelSession(self._board, replace(self.spec, trial=trial), is_reference=True)
            apart = self._references.setdefault(trial, apart)
            return apart.answer(replace(question, reference_trial=None))
        if question.body is None:
            self._given_again += 1
            left = self._given[self._given_again - 1 :]
            return left[0] if left else ModelAnswer(halt="its record ends")
        self._board.observed = True
        try:
            if question.lacking:
                raise InputError(Secrets().scrub(question.lacking))
            self._given.append(self._answered(question.body, question.cache))
            return self._given[-1]
        except (InputError, Paused) as error:
            self._board.halt(error)
            self.halt = str(error)
        except Outage as error:
            self.halt = str(error)
        return ModelAnswer(halt=self.halt)

    def _answered(self, body: Row, cache: bool) -> ModelAnswer:
        board, spec = self._board, self.spec
        secrets = self._secrets = self._secrets or Secrets()
        asked = self._new_part({k: v for k, v in body.items() if k != "model"}, secrets)
        request = content_hash(self._last_clean)
        self._times[request] += 1
        key = content_hash(spec.model, spec.seed, spec.trial, request, self._times[request])[:32]
        exchange = Exchange(source="recorded", key=key, spend=Spend(reused=1))
        with board.asking(key):
            recorded = board.answers.get(key)
            if recorded is None and board.model:
                recorded = self._live(board.model, body, cache)
                exchange = Exchange(source="live", key=key, spend=recorded.spend)
            elif recorded is None:
                # Replies that were given under a fault say nothing of a run with none.
                if self._is_reference or len(self._given) >= len(board.in_order):
                    raise Outage("the recording has no reply to this request; pass --model")
                recorded = Recorded(board.in_order[len(self._given)], Spend())
                exchange = replace(exchange, drifted=True)
            told = replace(recorded.reply, value=secrets.scrub(recorded.reply.value))
            if exchange.source == "live":
                board.answers.keep(key, recorded, Recorded(told, recorded.spend))
            else:
                board.meter.add(exchange.spend)
        self._whole += recorded.spend
        if board.model and (reply := recorded.reply.value):
            counted = dialect_of(board.model.name, reply).usage(reply) or Spend()
            self._stored |= stored_by(reply, max(counted, recorded.spend, key=lambda s: s.tokens))
        return ModelAnswer(Step(Call(MODEL, asked), told, exchange=exchange), recorded.reply)

    def _live(self, model: Model, body: Row, cache: bool) -> Recorded:
        try:
            reply, spend = model.ask(body, cache, self._stored)
        except RequestRejected as error:
            # The bundled loop answers for a conversation that grew too long, and for no more.
            overflowed = self._given and any(word in str(error).lower() for word in _TOO_LONG)
            if not (self._board.is_own or overflowed):
                raise Outage(str(error)) from None
            return Recorded(Reply.failed("invalid", str(error)), Spend())
        return Recorded(Reply(reply), spend)

    def _new_part(self, body: Row, secrets: Secrets) -> Row:
        """What differs from the last request. `kept` is how many of its messages stay."""
        talk = "messages" if "messages" in body else "input"
        last, clean = self._last or {talk: []}, self._last_clean
        messages, earlier = body[talk], last.get(talk, [])
        pairs = zip(messages, earlier, strict=False)
        kept = next((n for n, (a, b) in enumerate(pairs) if a != b), None)
        kept = min(len(messages), len(earlier)) if kept is None else kept
        changed = {k: body.get(k) for k in {**last, **body} if body.get(k) != last.get(k)}
        new: Row = secrets.scrub({**changed, talk: messages[kept:]})
        whole = {**clean, **new, talk: clean.get(talk, [])[:kept] + new[talk]}
        self._last, self._last_clean = body, {k: v for k, v in whole.items() if v is not None}
        return {"kept": kept, **new}


UNOBSERVED = (
    "this agent's model calls are unobserved, so no budget could be kept; name a --model and let "
    "the agent use mayday.metered_client() or the base URL that it is given, or pass --cost-per-run"
)
