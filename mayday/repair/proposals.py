"""Which operators might help, and on which tools, going by a failing trace."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from mayday.core.calls import Call
from mayday.core.trace import Trace
from mayday.core.world import World
from mayday.interventions import reads, writes
from mayday.interventions.desk.instead import Instead
from mayday.interventions.desk.workflow import CheckFinish, Once
from mayday.interventions.rules.policy import Route
from mayday.interventions.version import Operator, Version
from mayday.repair.knowledge import Knowledge

# These make no call of their own unless something has gone wrong.
_FREE = (
    reads.RetryRead,
    reads.Reread,
    reads.DropDuplicates,
    reads.ReadAllPages,
    writes.RetryWrite,
    writes.StableKey,
)


def proposals(
    traces: Iterable[Trace], world: World, known: Knowledge, base: Version
) -> list[Operator]:
    """Each on one tool, the cheapest first, and none that the version holds already."""
    effects = [effect for trace in traces for effect in trace.effects()]
    asked = {effect.call.tool for effect in effects if effect.origin == "agent"}
    faulted = {effect.call.tool for effect in effects if effect.faults}
    paged = {e.call.tool for e in effects if _has_more_pages(world, e.call, e.reply.value)}
    found: list[Operator] = []
    for name, tool in world.tool.items():
        if tool.effect == "write":
            found += _on_write(name, name in faulted, known)
        elif name in asked and name in faulted:
            found += _on_read(name)
        elif name in asked and name in paged:
            found.append(reads.ReadAllPages(tools=(name,)))
    ends = (one for one in known.guards if isinstance(one, CheckFinish))
    found += [replace(one, drop_message=True) for one in ends]
    held = base.atoms()
    return sorted(
        (
            one
            for one in (*found, *known.guards)
            if not any(one.misfits(world.tool, known.lookups)) and not _is_held(one, held)
        ),
        key=cost,
    )


def cost(one: Operator) -> int:
    """A rank of how many calls it adds, and how much it overrules the agent."""
    if isinstance(one, writes.LookBeforeRetry):
        return 2 if one.confirm else 1
    if isinstance(one, Instead) or (isinstance(one, CheckFinish) and one.drop_message):
        return 5
    if isinstance(one, _FREE):
        return 0
    return {"tool intervention": 2, "workflow guard": 3, "policy rule": 4}[one.kind]


def widened(
    bundle: Sequence[Operator], used: Sequence[str], world: World, known: Knowledge
) -> list[Operator]:
    """What costs nothing until a fault comes goes on every tool in use that it fits."""
    wider = [
        replace(one, tools=(name,))
        for one in bundle
        for name in used
        if cost(one) <= 1 and world.tool[name].effect == one.effect
    ]
    return [*(one for one in wider if _can_act(one, world, known)), *bundle]


def precautions(
    used: Sequence[str], world: World, known: Knowledge, base: Version
) -> list[Operator]:
    """For the tools in use: guards against harm, what is free, and what another tool has needed."""
    held = base.atoms()
    confirms = any(isinstance(one, writes.LookBeforeRetry) and one.confirm for one in held)
    twice = any(isinstance(one, reads.ReadTwice) for one in held)
    found: list[Operator] = [
        one for one in known.guards if not isinstance(one, reads.Hide | Route | Instead)
    ]
    for name in used:
        on, lookup = (name,), known.lookups.get(name)
        if world.tool[name].effect == "read":
            found += [one for one in _on_read(name) if twice or not cost(one)]
            continue
        found += [writes.StableKey(tools=on), writes.LookBeforeRetry(tools=on, confirm=confirms)]
        found += [writes.RetryWrite(tools=on)] if lookup else []
        # Where a subject may rightly have several such records, only a failure calls for `once`.
        found += [Once(tools=on)] if lookup and not lookup.among_others else []
    slots = {(one.slot, one.tools) for one in held if not isinstance(one, writes.LookBeforeRetry)}
    return [
        one
        for one in found
        if (one.slot, one.tools) not in slots and not _is_held(one, held)
        if _can_act(one, world, known)
    ]


def quietened(bundle: Sequence[Operator]) -> list[Operator]:
    return [replace(one, quiet=True) if hasattr(one, "quiet") else one for one in bundle]


def _can_act(one: Operator, world: World, known: Knowledge) -> bool:
    tool = world.tool[one.tools[0]]
    if isinstance(one, reads.DropDuplicates):
        return any(rows.key for rows in tool.lists.values())
    if isinstance(one, reads.Reread):
        return bool(tool.reply)
    return not any(one.misfits(world.tool, known.lookups))


def _on_read(name: str) -> Iterator[Operator]:
    for kind in (
        reads.RetryRead,
        reads.Reread,
        reads.DropDuplicates,
        reads.ReadAllPages,
        reads.ReadTwice,
    ):
        yield kind(tools=(name,))


def _on_write(name: str, faulted: bool, known: Knowledge) -> Iterator[Operator]:
    if faulted:
        yield writes.StableKey(tools=(name,))
        yield writes.RetryWrite(tools=(name,))
        yield writes.LookBeforeRetry(tools=(name,))
        yield writes.LookBeforeRetry(tools=(name,), confirm=True)
    yield Once(tools=(name,))


def _has_more_pages(world: World, call: Call, value: object) -> bool:
    paging = world.tool[call.tool].paging if call.tool in world.tool else None
    return bool(paging and paging.is_page(value) and paging.following(call, [value]))


def _is_held(one: Operator, held: list[Operator]) -> bool:
    stronger = [one, *quietened([one])]
    if isinstance(one, writes.LookBeforeRetry):
        stronger.append(replace(one, confirm=True))
    if isinstance(one, CheckFinish):
        stronger.append(replace(one, drop_message=True))
    return any(form in held for form in stronger)
