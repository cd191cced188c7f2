"""Makes the reference of a run, with no fault and no guard.

It is the task's own calls, or the answer key's, or those that a regression has kept, or else what
the agent itself does.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from dataclasses import replace as with_fields
from functools import partial
from typing import Literal, Protocol

from msgspec import json
from msgspec.structs import replace

from mayday.agents.edge import Tools
from mayday.agents.line import Asker, Question, References
from mayday.agents.python import Agent
from mayday.attack.due import DUE, Made, calls_due, filled, names_new_rows
from mayday.attack.instance import concrete, open_books
from mayday.core.calls import Call, Json, Move, Row, Task
from mayday.core.errors import Paused, ToolError
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.tasks import resolved
from mayday.core.trace import Ending, ReferenceRun, RunSpec, State, Trace
from mayday.core.world import Books, Instance, World
from mayday.evaluator.evaluate import blamed_steps
from mayday.evaluator.rowless import went_through
from mayday.runner.wire import HEARTBEAT

Journal = Callable[[Move], None]

REFERENCE_RUNS = 2
_MOST_KEPT = 2000
_FAULT_FREE = "fault-free run"
_KEPT: dict[str, tuple[ReferenceRun, ...]] = {}
_ALIKE: dict[str, bool] = {}


class RunMaker(Protocol):
    def __call__(
        self, spec: RunSpec, journal: Journal, ask: Asker, stand_ins: tuple[World, Agent] | None
    ) -> Trace: ...


@dataclass(frozen=True)
class _Known:
    """The right calls, where something other than the agent says what they are."""

    source: Literal["calls", "answer key"]
    calls: tuple[Call, ...]
    covers: tuple[str, ...] | None = None
    kept: bool = False
    """Whether they are a regression's, each of which went through when it was saved."""


def variation(spec: RunSpec) -> int:
    """The fault-free runs get different ids and stamps, which shows in what fields those stand."""
    return spec.trial if _FAULT_FREE in spec.attack else 0


def reference_runs(
    spec: RunSpec, world: World, case: Row, run: RunMaker, journal: Journal, ask: Asker
) -> tuple[ReferenceRun, ...]:
    """They leave the version off, so that a repair which loses work cannot lower its own bar."""
    if spec.script_references:
        return spec.script_references
    if _FAULT_FREE in spec.attack or spec.probe:
        return ()
    books: Row = {key: spec.attack[key] for key in ("vary", "setup") if key in spec.attack}
    books |= {"task": case["task"]} if "task" in case else {}
    bare = replace(spec, attack={_FAULT_FREE: True, **books}, version=None, script=None, trial=0)
    # A script is played without its agent and its model.
    is_played = spec.script_ending or not spec.agent or (spec.model and spec.script is not None)
    if _is_alike_on_every_seed(spec, world, case):
        bare = replace(bare, seed=0)
    instance = (case.get("setup", {}), case.get("task"), spec.attack.get(DUE), bool(is_played))
    key = content_hash(replace(bare, attack={}), instance)
    if key not in _KEPT:
        known = _known(spec, world, case)
        if is_played and not known:
            return ()
        make = partial(_made, bare, known, world, run, journal, ask)
        references = make() if known else _paid_for_once(key, make, ask)
        if _are_cut_off(references):
            return references
        if len(_KEPT) >= _MOST_KEPT:
            _KEPT.clear()
        _KEPT[key] = references
    return _KEPT[key]


def _paid_for_once(
    key: str, make: Callable[[], tuple[ReferenceRun, ...]], ask: Asker
) -> tuple[ReferenceRun, ...]:
    """The agent's own runs may cost money, so the pool charges for them and keeps them."""
    answer = ask(Question(None, references=References(key, REFERENCE_RUNS)))
    if answer.halt:
        raise Paused(answer.halt)
    references = answer.references or make()
    if answer.references == () and not _are_cut_off(references):
        ask(Question(None, references=References(key, REFERENCE_RUNS, references)))
    return references


def _are_cut_off(references: tuple[ReferenceRun, ...]) -> bool:
    return any(one.ending.kind == "broken" for one in references)


def _is_alike_on_every_seed(spec: RunSpec, world: World, case: Row) -> bool:
    """Known calls on the same books give the same rows, but for the ids and stamps in them."""
    has_calls = "task" in case and world.tasks[case["task"]].calls is not None
    if "vary" in spec.attack or not (has_calls or world.answer_key):
        return False
    key = content_hash(spec.world, case.get("setup", {}), case.get("task"))
    if key not in _ALIKE:
        if len(_ALIKE) >= _MOST_KEPT:
            _ALIKE.clear()
        instance = open_books(case, spec.seed, world)
        instance.books.close()
        _ALIKE[key] = not instance.is_seeded and _known(spec, world, case) is not None
    return _ALIKE[key]


def _known(spec: RunSpec, world: World, case: Row) -> _Known | None:
    if "task" in case and (calls := world.tasks[case["task"]].calls) is not None:
        return _Known("calls", calls)
    if world.answer_key:
        answers = world.answer_key(*_opened(case, spec.seed, world)).values()
        calls = tuple(answer.write for answer in answers if answer.write)
        # A key may leave arguments out. Played, it would write nothing, and blame every write.
        if any(
            call.tool in world.tool and world.tool[call.tool].problem(call.args) for call in calls
        ):
            return None
        # A key names only the write that decides a subject, and not those that may follow it.
        writes = [t.name for t in world.tools if t.effect == "write" and not t.hands_off]
        covers = None if len(writes) == 1 else tuple(sorted({call.tool for call in calls}))
        return _Known("answer key", calls, covers)
    if (calls := calls_due(spec.attack, world)) is None:
        return None
    if (seed := spec.attack[DUE]["seed"]) != spec.seed:
        then = _opened(concrete(spec.attack, seed, world), seed, world)
        if then != _opened(case, spec.seed, world):
            return None
    return _Known("calls", calls, kept=True)


def _opened(case: Row, seed: int, world: World) -> tuple[State, Task]:
    instance = open_books(case, seed, world)
    with closing(instance.books):
        return instance.books.snapshot(), instance.task


def _made(
    bare: RunSpec, known: _Known | None, world: World, run: RunMaker, journal: Journal, ask: Asker
) -> tuple[ReferenceRun, ...]:
    def made(trial: int) -> ReferenceRun:
        trace = run(
            replace(bare, trial=trial, model="" if known else bare.model),
            lambda move: journal(HEARTBEAT),
            lambda question: ask(replace(question, reference_trial=trial)),
            _doing(known, trial, world) if known else None,
        )
        return _summed_up(trace, world)

    references = tuple(map(made, range(REFERENCE_RUNS)))
    if not known:
        return references
    if (
        known.kept
        and references[0].ending.kind == "finished"
        and len(references[0].writes) < len(known.calls)
    ):
        why = f"a call in the attack's `{DUE}` no longer goes through; run `mayday accept`"
        return (replace(references[0], source=known.source, ending=Ending("crashed", why)),)
    # A call that spells out an id which the server made finds it only in the first run.
    alike = (one for one in references if len(one.writes) == len(references[0].writes))
    return tuple(
        replace(one, source=known.source, covers=known.covers, needs_no_write=True) for one in alike
    )


def _doing(known: _Known, trial: int, world: World) -> tuple[World, Agent]:
    """A call that the books refuse writes nothing, and so nothing is due for it."""
    watched: list[Books] = []

    def watching(setup: Row, seed: int) -> Instance:
        instance = world.open(setup, seed)
        watched.append(instance.books)
        return instance

    def rows() -> State:
        return watched[0].snapshot() if watched else {}

    def agent(task: Task, tools: Tools) -> None:
        replies: list[Json] = []
        made: list[Made] = []
        for listed in known.calls:
            replies.append(None)
            before = {table: {*keys} for table, keys in rows().items()}
            with suppress(ToolError, LookupError):
                call = resolved(filled(listed, trial, made) if known.kept else listed, replies)
                replies[-1] = tools.call(call.tool, **call.args)
            made.append(
                {t: key for t, keys in rows().items() for key in keys.keys() - before.get(t, ())}
            )
        with suppress(ToolError):  # only a world with outcomes asks for decisions
            tools.call("finish", decisions={})

    must_watch = known.kept and names_new_rows(known.calls)
    return with_fields(world, open=watching) if must_watch else world, agent


def _summed_up(trace: Trace, world: World) -> ReferenceRun:
    writes = (
        effect
        for effect in trace.effects()
        if (effect.changes and effect.origin != "world") or went_through(effect, world.tool)
    )
    secrets = Secrets()
    heard = (e.reply for e in trace.effects() if secrets.suspects(json.encode(e.reply)))
    # An agent that only reads may be answering a question, unless it has subjects to decide.
    looked = any(effect.call.tool in world.tool for effect in trace.effects())
    return ReferenceRun(
        tuple(writes),
        blamed_steps(trace, world),
        replace(trace.ending, report={}),
        tuple(heard),
        needs_no_write=looked and (trace.listed is not None or not trace.task.subjects),
    )
