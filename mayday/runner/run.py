"""Makes one run, in this process."""

import random
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from functools import partial
from itertools import count

from msgspec.structs import replace

from mayday.agents import python
from mayday.agents.copies import Copies
from mayday.agents.edge import AgentEdge, Stopped, Tools
from mayday.agents.line import Asker, ModelLine, Question, no_model
from mayday.agents.parallel import Parallel
from mayday.agents.program import Program
from mayday.agents.stand_in.agent import Brief, StandIn
from mayday.agents.stand_in.following import UNRECORDED, Follower
from mayday.attack.instance import concrete, open_books, with_ids
from mayday.core import targets
from mayday.core.calls import Call, Move, Task
from mayday.core.errors import InputError
from mayday.core.offer import offered
from mayday.core.seeds import derive, stream
from mayday.core.spend import MODEL
from mayday.core.tasks import ListedTask
from mayday.core.tools import COPY
from mayday.core.trace import Ending, RunSpec, Trace
from mayday.core.world import Blueprint, Instance, World
from mayday.evaluator.assertions import with_labels
from mayday.gateway.faults import fault_from
from mayday.gateway.faults.base import Restart
from mayday.gateway.gateway import Gateway
from mayday.interventions.base import Surroundings
from mayday.interventions.chain import Chain
from mayday.interventions.intents import MemoryLedger
from mayday.interventions.manifest import with_learned
from mayday.interventions.probe import Probe
from mayday.interventions.version import Version, version_from
from mayday.runner.called_off import with_what_was_due
from mayday.runner.edits import force, with_late_edits
from mayday.runner.reference import reference_runs, variation

_MOST_ABORTS = 4
_OPERATION = "run"
"""A run is one operation, through its restarts and copies."""
_LOADED: dict[str, World] = {}


def load_world(target: str, anew: bool = False) -> World:
    if target in _LOADED and not anew:
        return _LOADED[target]
    world = targets.load(target, "world")
    if isinstance(world, Blueprint) and not isinstance(world, type):
        world = world.build()
    if not isinstance(world, World):
        raise InputError(f"{target} is a {type(world).__name__}, not a World")
    _LOADED[target] = world
    return world


def run(
    spec: RunSpec,
    journal: Callable[[Move], None] = lambda move: None,
    ask: Asker = no_model,
    stand_ins: tuple[World, python.Agent] | None = None,
) -> Trace:
    """`journal` is told each call of the agent before it is made. `ask` reaches its model.

    `stand_ins` take the place of the spec's world and agent, so that defects can be planted.
    """
    world, agent = stand_ins or (load_world(spec.world), None)
    case = concrete(spec.attack, spec.seed, world)
    references = reference_runs(spec, world, case, run, journal, ask) if world.compared else ()
    faults = [fault_from(fault) for fault in case.get("faults", [])]
    version = version_from(spec.version) if spec.version else Version()
    writes = tuple(tool.name for tool in world.tools if tool.effect == "write")
    probe = [Probe(tools=writes)] if spec.probe else []
    instance = open_books(case, spec.seed, world)
    with closing(instance.books):
        force(instance.books, [edit for edit in spec.edits if not edit.late])
        start = instance.books.snapshot()
        if instance.vary and (number := variation(spec)):
            instance.vary(number)
        gateway = Gateway(world, instance, faults, spec.seed)
        edge = AgentEdge(gateway, len(instance.task.subjects), journal)
        given = Surroundings(
            tools=with_learned(world.tool, spec.shapes, version.tools or None),
            outcomes=world.outcomes,
            ledger=MemoryLedger(),
            clock=lambda: gateway.clock.agent_time().timestamp(),
        )

        def boot() -> Chain:
            gateway.start_agent(len(edge.steps) + 1)
            edge.chain = Chain(version, given, gateway.task, _OPERATION, instead=probe)
            return edge.chain

        with ModelLine(spec.model, edge, gateway, ask).opened() if spec.model else nullcontext():
            live = partial(_live, agent=agent, on=instance)
            drive = live if spec.script is None else partial(_play, on=instance)
            if gateway.has_second_copy:
                each, order = partial(drive, spec, edge, gateway), stream(spec.seed, "copies")
                failure = Copies(edge, gateway, each, boot, order).run()
            else:
                failure = drive(spec, edge, gateway, boot)
        ending = edge.ending or failure or Ending("finished")
        failed = ending.kind in ("crashed", "hung", "over_budget")
        edge.close(failed)
        # A restart in mid-payment starts an agent that fails again, so its guards pay the rest.
        for _ in range(_MOST_ABORTS if spec.version else 0):
            if not (failed and edge.was_restarted_in_abort):
                break
            boot()
            edge.close(failed)
        gateway.settle()
    labels = instance.labels
    trace = Trace(
        spec=spec,
        task=instance.task,
        labels=labels,
        start=start,
        expected={
            labels[label]: with_ids(wanted, world.expect_schema, labels)
            for label, wanted in case.get("expect", {}).items()
        },
        forbidden=[
            {**rule, "subject": labels.get(rule.get("subject", ""), rule.get("subject"))}
            for rule in case.get("forbid", [])
            if isinstance(rule, dict)
        ],
        aims=gateway.aims(),
        steps=edge.steps,
        late=gateway.take(),
        ending=replace(ending, report=gateway.report or {}),
        elapsed_ms=gateway.clock.ms,
        asserted=with_labels(case.get("assert", []), labels),
        references=references,
        listed=instance.listed,
    )
    return with_what_was_due(trace, world)


def unmade(spec: RunSpec, detail: str) -> Trace:
    """The trace of a run that could not be made."""
    return Trace(
        spec=spec,
        task=Task("", ()),
        labels={},
        start={},
        expected={},
        forbidden=[],
        aims=[],
        steps=[],
        late=[],
        ending=Ending("broken", detail),
    )


def _live(
    spec: RunSpec,
    edge: AgentEdge,
    gateway: Gateway,
    boot: Callable[[], Chain],
    agent: python.Agent | None,
    on: Instance,
) -> Ending | None:
    agent = agent or python.load_agent(spec.agent)
    world = load_world(spec.world)
    if not edge.copy:
        random.seed(derive(spec.seed, "agent", spec.trial))
    if isinstance(agent, Follower) and spec.stand_in is None:
        return Ending("broken", UNRECORDED)
    for starts in count():  # ends, because every restart spends a call of the budget
        chain = boot()
        if isinstance(agent, StandIn) and (on.listed or spec.stand_in):
            listed = on.listed or ListedTask(id="", instruction=on.task.instruction)
            brief = Brief(listed, world.tool, derive(spec.seed, spec.trial), starts, edge.steps)
            learned = spec.stand_in
            agent = Follower.of(learned, brief) if learned else StandIn(agent.profile, brief)
        with closing(Parallel(partial(edge.ask_together, chain=chain), world.tools)) as calls:
            if isinstance(agent, Program):
                calls.processes, agent.http = agent.processes, world.http
            tools = Tools(calls.ask, calls.ask_later, partial(offered, world), edge.disk)
            tools.has_user, tools._turns_before = gateway.has_user, gateway.conversation.forgotten
            failure = python.start_in(
                world, agent, chain.task, tools, lambda: gateway.report is not None
            )
        if edge.chain is chain or edge.ending:
            break
    return failure


def _play(
    spec: RunSpec, edge: AgentEdge, gateway: Gateway, boot: Callable[[], Chain], on: Instance
) -> Ending | None:
    own, copy = edge.copy, 0
    if not own:  # a tool may draw its ids from it
        random.seed(derive(spec.seed, "agent", spec.trial))
    boot()
    for place, move in enumerate(script := spec.script or (), 1):
        if spec.edits and edge.steps and place == len(script):
            edge.steps[-1] = with_late_edits(edge.steps, on.books, spec.edits)
        if isinstance(move, Call) and move.tool == COPY:
            copy = move.args["number"]
            continue
        if copy != own:
            continue
        with suppress(Restart, Stopped):
            chain = edge.chain or boot()
            if move == Call(MODEL):
                ModelLine.current().exchange(Question(None))
            else:
                edge.ask_together((move,) if isinstance(move, Call) else move, chain)
    return spec.script_ending
