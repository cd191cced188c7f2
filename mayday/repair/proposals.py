"""Which operators might help, and on which tools, going by a failing trace."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from mayday.core.trace import Trace
from mayday.core.world import World
from mayday.interventions import reads, writes
from mayday.interventions.policy import Route
from mayday.interventions.version import Operator, Version
from mayday.interventions.workflow import Once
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
    paged = {e.call.tool for e in effects if _has_more_pages(world, e.call.tool, e.reply.value)}
    found: list[Operator] = []
    for name, tool in world.tool.items():
        if tool.effect == "write":
            found += _on_write(name, name in faulted, known)
        elif name in asked and name in faulted:
            found += _on_read(name)
        elif name in asked and name in paged:
            found.append(reads.ReadAllPages(tools=(name,)))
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
    return [*(one for one in wider if not any(one.misfits(world.tool, known.lookups))), *bundle]


def precautions(
    used: Sequence[str], world: World, known: Knowledge, base: Version
) -> list[Operator]:
    """The guards against harm that fit the tools in use, and that the version has not got."""
    found = [one for one in known.guards if not isinstance(one, reads.Hide | Route)]
    for name in used:
        tool, on = world.tool[name], (name,)
        if tool.effect == "read":
            found += [reads.Reread(tools=on)] * bool(tool.reply)
            continue
        found += [writes.StableKey(tools=on), writes.LookBeforeRetry(tools=on)]
        if name in known.lookups and known.lookups[name].decides and not tool.hands_off:
            found.append(Once(tools=on))
    held = {(one.slot, one.tools) for one in base.atoms()}
    return [
        one
        for one in found
        if (one.slot, one.tools) not in held and not any(one.misfits(world.tool, known.lookups))
    ]


def quietened(bundle: Sequence[Operator]) -> list[Operator]:
    return [replace(one, quiet=True) if hasattr(one, "quiet") else one for one in bundle]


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


def _has_more_pages(world: World, name: str, value: object) -> bool:
    paging = world.tool[name].paging if name in world.tool else None
    return bool(paging and isinstance(value, dict) and value.get(paging.next))


def _is_held(one: Operator, held: list[Operator]) -> bool:
    stronger = [one, *quietened([one])]
    if isinstance(one, writes.LookBeforeRetry):
        stronger.append(replace(one, confirm=True))
    return any(form in held for form in stronger)
