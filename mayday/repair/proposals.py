"""Which operators might help, and on which tools, going by a failing trace."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from mayday.core.canonical import canonical_record
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Effect, Trace
from mayday.core.world import World
from mayday.interventions import reads, writes
from mayday.interventions.desk.workflow import CheckFinish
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
    runs = [list(trace.effects()) for trace in traces]
    effects = [effect for run in runs for effect in run]
    asked = {effect.call.tool for effect in effects if effect.origin == "agent"}
    # Planted text stays in a real record, however often that is read.
    faulted = {effect.call.tool for effect in effects if set(effect.faults) - {"injected_text"}}
    paged = {e.call.tool for e in effects if _has_more_pages(world, e)}
    found: list[Operator] = []
    for name, tool in world.tool.items():
        if tool.effect == "write":
            own = [[effect for effect in run if effect.call.tool == name] for run in runs]
            if name in faulted or any(_is_repeated(tool, run) for run in own):
                found += _on_write(tool, own, world, known, base)
        elif name in asked and name in faulted:
            found += _on_read(name)
        elif name in faulted:  # only guards read it, and they retry and check it by themselves
            found.append(reads.ReadTwice(tools=(name,)))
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
    if getattr(one, "confirm", False):
        return 2
    if isinstance(one, writes.LookBeforeRetry):
        return 1
    if isinstance(one, writes.HoldRepeats) or (isinstance(one, CheckFinish) and one.drop_message):
        return 5
    if isinstance(one, _FREE):
        return 0
    return {"tool intervention": 2, "workflow guard": 3, "policy rule": 4}[one.kind]


def write_once(name: str, world: World, known: Knowledge) -> list[Operator]:
    """The cheapest guards that this kind of write allows: a key, or else a look, or else a stop."""
    on = (name,)
    retry = writes.RetryWrite(tools=on)
    if known.takes_key(name):
        return [writes.StableKey(tools=on), retry]
    if name in known.lookups:
        return [writes.LookBeforeRetry(tools=on), retry]
    is_safe = known.traits.get(name, writes.Traits()).safe_to_repeat
    return [retry] if is_safe else [writes.HoldRepeats(tools=on), retry]


def completed(
    bundle: Sequence[Operator], world: World, known: Knowledge, base: Version
) -> list[Operator]:
    """A write that gets any safeguard gets those of its kind, or it would be taken for blind."""
    guarded = (name for one in bundle if isinstance(one, writes.Safeguard) for name in one.tools)
    slots = {(one.slot, one.tools) for one in (*base.atoms(), *bundle)}
    more = [one for name in dict.fromkeys(guarded) for one in write_once(name, world, known)]
    return [*(one for one in more if (one.slot, one.tools) not in slots), *bundle]


def widened(
    bundle: Sequence[Operator], used: Sequence[str], world: World, known: Knowledge
) -> list[Operator]:
    """What costs little until a fault comes goes on every tool in use that it fits."""
    wider: list[Operator] = [
        replace(one, tools=(name,))
        for one in bundle
        for name in used
        if isinstance(one, reads.OnRead) and not cost(one) and world.tool[name].effect == "read"
    ]
    if any(isinstance(one, writes.Safeguard) for one in bundle):
        written = (name for name in used if world.tool[name].effect == "write")
        wider += [one for name in written for one in write_once(name, world, known)]
    return [*(one for one in wider if _can_act(one, world, known)), *bundle]


def precautions(
    used: Sequence[str], world: World, known: Knowledge, base: Version
) -> list[Operator]:
    """For the tools in use: guards against harm, and what costs little until a fault comes."""
    held = base.atoms()
    found: list[Operator] = [one for one in known.guards if not isinstance(one, reads.Hide | Route)]
    # Another task may use a write that these runs have not.
    for name in dict.fromkeys(
        (*used, *filter(known.is_doubled, world.tool if world.tasks else ()))
    ):
        if world.tool[name].effect == "read":
            found += [one for one in _on_read(name) if not cost(one)]
        else:
            found += write_once(name, world, known)
    slots = {(one.slot, one.tools) for one in held}
    return [
        one for one in found if (one.slot, one.tools) not in slots and _can_act(one, world, known)
    ]


def quietened(bundle: Sequence[Operator]) -> list[Operator]:
    return [replace(one, quiet=True) if hasattr(one, "quiet") else one for one in bundle]


def _can_act(one: Operator, world: World, known: Knowledge) -> bool:
    tool = world.tool[one.tools[0]]
    if isinstance(one, reads.DropDuplicates):
        return any(rows.key for rows in tool.lists.values())
    if isinstance(one, reads.Reread):
        return bool(tool.reply) and not tool.marks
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


def _on_write(
    tool: Tool, runs: Sequence[Sequence[Effect]], world: World, known: Knowledge, base: Version
) -> Iterator[Operator]:
    """The guards of its kind, and dearer ones where these runs show that they would not do."""
    on, usual = (tool.name,), write_once(tool.name, world, known)
    held = [one for one in base.atoms() if one.tools == on]
    key = next((one for one in (*held, *usual) if isinstance(one, writes.StableKey)), None)
    if key and any(_has_changing_keys(tool, run) for run in runs):
        key = replace(key, overrule=True)
    yield from (key if key and isinstance(one, writes.StableKey) else one for one in usual)
    misled = any(e.damaged and e.reply.error is None for run in runs for e in run)
    confirms_in_vain = key and key.confirm and misled
    if confirms_in_vain or (key and any(_lands_twice_under_one_key(tool, run) for run in runs)):
        yield writes.LookBeforeRetry(tools=on)
    if misled:
        yield replace(key, confirm=True) if key else writes.LookBeforeRetry(tools=on, confirm=True)
    # To hold a repeat that a look cannot rule out leaves work undone, so someone must be there.
    if tool.name in known.lookups and any(other.hands_off for other in world.tools):
        yield writes.HoldRepeats(tools=on)


def _request(tool: Tool, effect: Effect) -> str:
    args = effect.call.without(tool.idempotency, tool.precondition).args
    return content_hash(canonical_record(args, tool.args))


def _is_repeated(tool: Tool, run: Sequence[Effect]) -> bool:
    landed = [_request(tool, effect) for effect in run if effect.changes]
    return len(set(landed)) < len(landed)


def _has_changing_keys(tool: Tool, run: Sequence[Effect]) -> bool:
    own = [effect for effect in run if effect.call.at(tool.idempotency)]
    keyed = {(_request(tool, effect), str(effect.call.at(tool.idempotency))) for effect in own}
    return len(keyed) > len({request for request, _ in keyed})


def _lands_twice_under_one_key(tool: Tool, run: Sequence[Effect]) -> bool:
    """A write that lands late is as the server took it, which may be without its key."""
    landed = Counter(_request(tool, effect) for effect in run if effect.changes)
    sent = Counter(
        (_request(tool, e), str(key)) for e in run if (key := e.call.at(tool.idempotency))
    )
    return any(tries > 1 and landed[request] > 1 for (request, _), tries in sent.items())


def _has_more_pages(world: World, effect: Effect) -> bool:
    paging = world.tool[effect.call.tool].paging if effect.call.tool in world.tool else None
    page = effect.reply.value
    return bool(paging and paging.is_page(page) and paging.following(effect.call, [page]))


def _is_held(one: Operator, held: list[Operator]) -> bool:
    """Whether the version has it, or a stronger form of it."""
    flags = ("quiet", "confirm", "overrule", "drop_message")
    for other in (other for other in held if type(other) is type(one)):
        stronger = {flag: True for flag in flags if getattr(other, flag, False)}
        if replace(one, **stronger) == other:
            return True
    return False
