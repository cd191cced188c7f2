"""Checks what a user has declared, and makes of it the world that the engine runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from mayday.core import document
from mayday.core.calls import Call, Row, Task
from mayday.core.errors import InputError, WorldError
from mayday.core.schema import record
from mayday.core.tools import Tool
from mayday.core.trace import State, Trace
from mayday.core.verdict import Work
from mayday.core.world import BundledAgent, ExpectedOutcome, World
from mayday.evaluator.assertions import ASSERTION_CHECKS
from mayday.evaluator.claims import Claims
from mayday.evaluator.comparison import ReferenceComparison
from mayday.evaluator.general import GENERAL_CHECKS
from mayday.sdk.declared import Declared
from mayday.sdk.hints import Vocabulary
from mayday.sdk.inference import Inference
from mayday.sdk.opening import CONTEXT, GIVEN_TO_RESET, Opener
from mayday.sdk.settings import check_settings
from mayday.sdk.state.cells import is_record
from mayday.sdk.state.keeper import Keeper
from mayday.sdk.state.objects import ObjectKeeper
from mayday.sdk.state.snapshots import Snapshots
from mayday.sdk.tasks import with_tasks
from mayday.sdk.toolbox import Toolbox
from mayday.tools.commands import command_snapshot
from mayday.tools.schemas import hint_schema

MAX_SETUP_ROWS = 500
_REWINDING = ("partial_write", "pending_then_failed")
_INSTEAD = {
    "list": 'a dict that names it, such as {"entries": yours}',
    "module": 'a dict of its tables, such as {"entries": yours.entries}',
    "AsyncEngine": "a plain engine on the same database, from `sqlalchemy.create_engine`",
    **dict.fromkeys(
        ("Session", "sessionmaker", "scoped_session", "Connection"),
        "a SQLAlchemy engine on its database, from `sqlalchemy.create_engine`",
    ),
}
"""By the type of a state that cannot be watched, what to give in its place."""


def build(declared: Declared) -> World:
    try:
        world = with_tasks(_build(declared), declared)
        assert world.infer, "set by _build"
        return replace(world, tools=tuple(world.infer(world, ()).values()))
    except InputError as error:
        raise WorldError(f"cannot load the world {declared.name!r}: {error}") from error


def _build(declared: Declared) -> World:
    if declared.sandbox is not True:
        raise InputError(
            "MAYDAY wipes this state and repeats writes on purpose. If these tools reach nothing "
            "real, say so with sandbox=True. Nothing has been run"
        )
    if isinstance(declared.volatile, str):
        declared.volatile = [declared.volatile]
    check_settings(declared)
    keeper = _keeper(declared)
    opener = Opener(declared, keeper)
    words = Vocabulary(declared.ids, declared.types, opener.tables, opener.keys)
    words.check()
    toolbox = Toolbox(declared, words)
    tools = toolbox.tools
    alone = not declared._checks
    comparison = ReferenceComparison(
        tools, declared.volatile, alone, declared.ids, declared.types, declared.subjects
    )
    # A world that has an answer key and counts the work itself may allow what the key does not say.
    compared = declared.answer_key is None or declared.work is None
    checks = [*declared._checks, *(comparison.checks if compared else ())]
    claims = Claims(declared.claims, comparison).check
    if declared.claims or (compared and all(check.name != claims.name for check in checks)):
        checks.append(claims)
    if not checks:
        raise InputError("a world with an answer key needs checks that hold the agent to it")
    _require_distinct("check", [c.name for c in (*checks, *ASSERTION_CHECKS, *GENERAL_CHECKS)])
    rows = {
        name: {"type": "array", "maxItems": MAX_SETUP_ROWS, "items": row}
        for name, row in opener.tables.items()
    }
    settings = {n: hint_schema(t) for n, (t, _) in opener.takes.items() if n not in GIVEN_TO_RESET}
    _require_distinct("table or setting of the reset", [*rows, *settings])
    why = "must undo changes, which needs `state` to be a dict or a database"
    return World(
        name=declared.name,
        tools=tuple(tools.values()),
        checks=checks,
        open=partial(opener.open, tools, toolbox.serve),
        outcomes=tuple(declared.outcomes),
        setup_schema=record({CONTEXT: {"type": "object"}, **rows, **settings}),
        change_schema=record(rows if keeper.writable else {}),
        expect_schema=record(declared.expect or {}),
        answer_key=partial(_answers, declared) if declared.answer_key else None,
        work=partial(_work, declared) if declared.work else comparison.work if compared else None,
        features=declared.features,
        clean_setup=declared.clean_setup,
        agents={name: BundledAgent(target) for name, target in declared.agents.items()},
        template=declared.template or _template(declared.name, tools, opener.tables),
        mutations=declared.mutations,
        unsurvivable=declared.unsurvivable or (lambda attack: ()),
        selfcheck=declared.selfcheck,
        tables=opener.tables,
        compared=compared,
        intercepting=toolbox.intercepting,
        infer=Inference(declared, words, tools),
        http=toolbox.sandbox,
        shared=bool(keeper.place),
        unable={} if keeper.writable else dict.fromkeys(_REWINDING, why),
    )


def _keeper(declared: Declared) -> Keeper:
    state, snapshot = declared.state, declared.snapshot
    if (state is None) == (snapshot is None):
        raise InputError("give either `state`, a dict or a SQLAlchemy engine, or `snapshot`")
    if isinstance(state, dict) or is_record(state):
        return ObjectKeeper(state)
    if snapshot is not None:
        _require_reset(declared)
        look = snapshot if callable(snapshot) else partial(command_snapshot, snapshot)
        # Commands take turns on a service, whatever their worlds are called.
        served = declared.http and str(declared.http).rpartition("@")[2].rstrip("/")
        return Snapshots(look, f"the state of {served or declared.name}")
    from sqlalchemy import Engine  # slow to import

    from mayday.sdk.state.database import DatabaseKeeper

    if not isinstance(state, Engine):
        kind = type(state).__name__
        advice = _INSTEAD.get(
            kind, "a dict, an object that holds your data, or a SQLAlchemy engine"
        )
        raise InputError(f"state is a {kind}; give {advice}")
    _require_reset(declared)
    return DatabaseKeeper(state)


def _require_reset(declared: Declared) -> None:
    if declared.reset is None:
        raise InputError("give `reset`: a function or a command that restores the starting state")


def _require_distinct(what: str, names: Sequence[str]) -> None:
    for name in (name for place, name in enumerate(names) if name in names[:place]):
        raise InputError(f"more than one {what} is called {name!r}; rename one")


def _answers(declared: Declared, state: State, task: Task) -> dict[str, ExpectedOutcome]:
    assert declared.answer_key, "the caller has checked"
    return {
        subject: ExpectedOutcome(outcome, Call(tool, args) if tool else None)
        for subject, (outcome, tool, args) in declared.answer_key(state, task).items()
    }


def _work(declared: Declared, trace: Trace) -> Work:
    assert declared.work, "the caller has checked"
    return Work(*declared.work(trace))


def _template(name: str, tools: Mapping[str, Tool], tables: Mapping[str, Row]) -> str:
    writes = sorted((t for t in tools.values() if t.effect == "write"), key=lambda t: t.hands_off)
    # Before a service's routes have been seen, a fault that names no tool meets the first write.
    aim = {} if writes[0].http and not writes[0].http.path else {"tool": writes[0].name}
    attack = {
        "world": name,
        "family": "lost-replies",
        "severity": "critical",
        "description": "The write is saved, but its reply never arrives.",
        "faults": [{"kind": "timeout_after_commit", **aim}],
    }
    notes = (
        f"Tools: {', '.join(tools)}. Tables: {', '.join(tables)}.",
        "`mayday schema` lists every fault and field. To add rows, and to assert on the result:",
        "setup:",
        "  TABLE: [{FIELD: VALUE}]",
        "assert:",
        "  - {table: TABLE, where: {FIELD: VALUE}, count: 1}",
    )
    return document.dump(attack, "\n".join(notes))
