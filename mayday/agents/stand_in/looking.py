"""Where a stand-in looks for a write whose outcome is unknown, and whether it sees it there.

A model knows from a tool's description what the write would have changed. A stand-in is told the
rows that it did change, and concludes that it landed only if a reply shows one of them.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from mayday.core import paths
from mayday.core.calls import Call, Json, Row
from mayday.core.canonical import same
from mayday.core.tools import Tool
from mayday.core.trace import Change

MOST_LOOKS = 4
_SHORTEST_TELLING = 3


def looks_for(
    write: Call, earlier: Sequence[Call], context: Row, tools: Mapping[str, Tool]
) -> list[Call]:
    """The reads that it can fill in from what it knows, the likeliest first."""
    tool = tools[write.tool]
    own = {paths.last_name(path): value for path, value in paths.leaves(write.args)}
    own |= {tool.arguments.leaves[path].of: ids[0] for path, ids in tool.named(write.args).items()}
    known = {**context, **{name: value for call in earlier for name, value in call.args.items()}}
    ranked = []
    for read in (one for one in tools.values() if one.effect == "read"):
        if call := _filled(read, own, known):
            bound = sum(value in own.values() for value in call.args.values())
            shown = {paths.last_name(path) for path in read.record.leaves} & own.keys()
            alike = _words(read.name) & _words(write.tool)
            ranked.append((2 * len(alike) + bound + len(shown), call))
    ranked.sort(key=lambda pair: -pair[0])
    return [call for _, call in ranked[:MOST_LOOKS]]


def _filled(read: Tool, own: Row, known: Row) -> Call | None:
    args = {}
    for name, spec in read.args.items():
        given = [own.get(name), own.get(spec.of) if spec.of else None]
        given += [] if spec.optional else [known.get(name)]
        if fits := [value for value in given if value is not None and not spec.problem(value)]:
            args[name] = fits[0]
    return None if read.problem(args) else Call(read.name, args)


def _words(name: str) -> set[str]:
    return {word.lower().rstrip("s") for word in re.findall("[A-Z]?[a-z]+", name)}


def sighting(reply: Json, changes: Sequence[Change]) -> Json:
    """The part of a reply that shows one of these changes, or None."""
    records = list(_records(reply))
    for change in changes:
        before, after = change.before or {}, change.after
        if after is None:
            if change.key not in (str(value) for _, value in paths.leaves(reply)):
                return before
            continue
        for record in records:
            shared = record.keys() & after.keys()
            is_new = any(not same(after[name], before.get(name)) for name in shared)
            if is_new and all(same(record[name], after[name]) for name in shared):
                return record
        if not records and _is_told(reply, before, after):
            return after
    return None


def _is_told(reply: Json, before: Row, after: Row) -> bool:
    """For a reply that is prose, or a list of plain values."""
    old = list(paths.leaves(before))
    new = (str(leaf[1]) for leaf in paths.leaves(after) if leaf not in old)
    told = "\n".join(str(value) for _, value in paths.leaves(reply))
    return any(len(value) >= _SHORTEST_TELLING and value in told for value in new)


def _records(value: Json) -> Iterator[Row]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item)
