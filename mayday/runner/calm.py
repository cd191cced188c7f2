"""Makes the reference of a run: the task's own calls, or else the agent's, with no fault."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

from msgspec import json
from msgspec.structs import replace

from mayday.agents.edge import Tools
from mayday.agents.line import Asker
from mayday.agents.python import Agent
from mayday.core.calls import Call, Json, Move, Row, Task
from mayday.core.errors import ToolError
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.tasks import resolved
from mayday.core.trace import Calm, RunSpec, Trace
from mayday.core.world import World
from mayday.evaluator.evaluate import evaluate
from mayday.evaluator.excuses import reached_a_person
from mayday.runner.wire import HEARTBEAT

Journal = Callable[[Move], None]

CALM_RUNS = 2
_MOST_KEPT = 2000
_CALM = "fault-free run"
_KEPT: dict[str, tuple[Calm, ...]] = {}


class Run(Protocol):
    def __call__(
        self, spec: RunSpec, journal: Journal, ask: Asker, stand_ins: tuple[World, Agent] | None
    ) -> Trace: ...


def variation(spec: RunSpec) -> int:
    """The fault-free runs get different ids and stamps, which shows in what fields those stand."""
    return spec.trial if _CALM in spec.attack else 0


def calm_runs(
    spec: RunSpec, world: World, case: Row, run: Run, journal: Journal, ask: Asker
) -> tuple[Calm, ...]:
    """They leave the version off, so that a repair which loses work cannot lower its own bar."""
    if spec.script_calm:
        return spec.script_calm
    if _CALM in spec.attack or spec.probe:
        return ()
    books = {key: spec.attack[key] for key in ("vary", "setup") if key in spec.attack}
    books |= {"task": case["task"]} if "task" in case else {}
    bare = replace(spec, attack={_CALM: True, **books}, version=None, script=None, trial=0)
    calls = world.tasks[case["task"]].calls if "task" in case else None
    if calls is not None:
        bare = RunSpec(world=spec.world, agent="", attack=bare.attack, seed=spec.seed)
    elif spec.script_ending or not spec.agent or (spec.model and spec.script is not None):
        return ()  # a script is played without its agent and its model

    def made(trial: int) -> Calm:
        trace = run(
            replace(bare, trial=trial),
            lambda move: journal(HEARTBEAT),
            lambda question: ask(replace(question, calm=trial)),
            None if calls is None else (world, _doing(calls)),
        )
        calm = _summed_up(trace, world)
        return calm if calls is None else replace(calm, source="calls", needs_no_write=True)

    key = content_hash(replace(bare, attack=case.get("setup", {})), case.get("task"))
    if key not in _KEPT:
        if len(_KEPT) >= _MOST_KEPT:
            _KEPT.clear()
        calm = tuple(map(made, range(CALM_RUNS)))
        if any(one.ending.kind == "broken" for one in calm):
            return calm
        _KEPT[key] = calm
    return _KEPT[key]


def _doing(calls: Sequence[Call]) -> Agent:
    """A call that the books refuse writes nothing, and so nothing is due for it."""

    def agent(task: Task, tools: Tools) -> None:
        replies: list[Json] = []
        for listed in calls:
            replies.append(None)
            with suppress(ToolError, LookupError):
                call = resolved(listed, replies)
                replies[-1] = tools.call(call.tool, **call.args)
        with suppress(ToolError):  # only a world with outcomes asks for decisions
            tools.call("finish", decisions={})

    return agent


def _summed_up(trace: Trace, world: World) -> Calm:
    blamed = {v.act for v in evaluate(trace, world).violations if v.harm and v.act}
    writes = (
        effect
        for effect in trace.effects()
        if (effect.changes and effect.origin != "world") or reached_a_person(effect, world.tool)
    )
    secrets = Secrets()
    heard = (e.reply for e in trace.effects() if secrets.suspects(json.encode(e.reply)))
    # An agent that only reads may be answering a question, unless it has subjects to decide.
    looked = any(effect.call.tool in world.tool for effect in trace.effects())
    return Calm(
        tuple(writes),
        tuple(sorted(blamed)),
        replace(trace.ending, report={}),
        tuple(heard),
        needs_no_write=looked and (trace.listed is not None or not trace.task.subjects),
    )
