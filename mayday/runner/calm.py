"""Makes the fault-free runs that stand in for an answer key."""

from collections.abc import Callable

from msgspec import json
from msgspec.structs import replace

from mayday.agents.line import Asker
from mayday.core.calls import Move, Row
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.trace import Calm, RunSpec, Trace
from mayday.core.world import World
from mayday.evaluator.evaluate import evaluate
from mayday.runner.wire import HEARTBEAT

Journal = Callable[[Move], None]

CALM_RUNS = 2
_MOST_KEPT = 2000
_CALM = "fault-free run"
_KEPT: dict[str, tuple[Calm, ...]] = {}


def calm_runs(
    spec: RunSpec,
    world: World,
    case: Row,
    run: Callable[[RunSpec, Journal, Asker], Trace],
    journal: Journal,
    ask: Asker,
) -> tuple[Calm, ...]:
    """They leave the version off, so that a repair which loses work cannot lower its own bar."""
    if spec.script_calm:
        return spec.script_calm
    if _CALM in spec.attack or spec.probe or spec.script_ending or not spec.agent:
        return ()
    if spec.model and spec.script is not None:  # a script is played without its model
        return ()

    def made(trial: int) -> Calm:
        trace = run(
            replace(bare, trial=trial),
            lambda move: journal(HEARTBEAT),
            lambda question: ask(replace(question, calm=trial)),
        )
        return _summed_up(trace, world)

    books = {key: spec.attack[key] for key in ("vary", "setup") if key in spec.attack}
    books |= {"task": case["task"]} if "task" in case else {}
    bare = replace(spec, attack={_CALM: True, **books}, version=None, script=None, trial=0)
    key = content_hash(replace(bare, attack=case.get("setup", {})), case.get("task"))
    if key not in _KEPT:
        if len(_KEPT) >= _MOST_KEPT:
            _KEPT.clear()
        calm = tuple(map(made, range(CALM_RUNS)))
        if any(one.ending.kind == "broken" for one in calm):
            return calm
        _KEPT[key] = calm
    return _KEPT[key]


def _summed_up(trace: Trace, world: World) -> Calm:
    blamed = {v.act for v in evaluate(trace, world).violations if v.harm and v.act}
    writes = (e for e in trace.effects() if e.changes and e.origin != "world")
    secrets = Secrets()
    heard = (e.reply for e in trace.effects() if secrets.suspects(json.encode(e.reply)))
    ending = replace(trace.ending, report={})
    return Calm(tuple(writes), tuple(sorted(blamed)), ending, tuple(heard))
