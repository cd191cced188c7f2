"""An attack's `due`: the writes that the agent made with no fault when the attack was saved.

Without it an agent is compared only with itself, and would pass by no longer doing the work.
"""

from collections.abc import Mapping, Sequence
from uuid import UUID

from msgspec import DecodeError, json

from mayday.core import paths
from mayday.core.calls import Call, Json, Row
from mayday.core.canonical import canonical
from mayday.core.errors import WorldError, unknown
from mayday.core.schema import TEXT, record
from mayday.core.seeds import content_hash
from mayday.core.tasks import FIELD, REPLY_OF, references
from mayday.core.trace import Effect, State, Trace
from mayday.core.world import World
from mayday.evaluator.caveats import source_of
from mayday.evaluator.fields import RANDOM, looks_fresh
from mayday.evaluator.terms import table_called

Made = Mapping[str, str]
"""By table, the key of the row that one call added."""

DUE = "due"
DUE_SCHEMA: Row = {
    **record(
        {
            "seed": {"type": "integer", "minimum": 0},
            "books": TEXT,
            "calls": {"type": "array", "items": TEXT},
        },
        ("seed", "books", "calls"),
    ),
    "description": "The work that was due when it was saved. `mayday accept` writes it.",
}


def with_due(attack: Row, trace: Trace, world: World) -> Row:
    """Where the task or the answer key says what is due, or nothing does, the attack needs none."""
    reference = trace.references[0] if trace.references else None
    if reference and source_of(trace) == "regression" and DUE in attack:
        return attack
    rest = {key: part for key, part in attack.items() if key != DUE}
    if not reference or reference.source != "agent" or reference.ending.kind != "finished":
        return rest
    if not (reference.writes or reference.needs_no_write):
        return rest
    calls = _recorded(trace, world)
    return {**rest, DUE: {"seed": trace.spec.seed, "books": books_of(attack), "calls": calls}}


def books_of(attack: Row) -> str:
    """Names the parts of an attack that decide what is due."""
    return content_hash(
        canonical({key: attack.get(key) or None for key in ("task", "vary", "setup")})
    )[:10]


def calls_due(attack: Row, world: World) -> tuple[Call, ...] | None:
    """None if it has no `due`, or one that was recorded for other books."""
    if DUE not in attack:
        return None
    calls = tuple(_call(text, place, world) for place, text in enumerate(attack[DUE]["calls"]))
    return calls if attack[DUE]["books"] == books_of(attack) else None


def _call(text: str, place: int, world: World) -> Call:
    name, brace, rest = text.partition(" {")
    where = f"call {place + 1} in the attack's `{DUE}`"
    if name not in world.tool:
        problem = unknown("tool", name, world.tool)
        raise WorldError(f"{where}: {problem}; if the tools have changed, run `mayday accept`")
    try:
        args = json.decode(brace + rest, type=dict)
    except (DecodeError, RecursionError):
        raise WorldError(f"{where}: give a tool, a space, and its arguments as JSON") from None
    if any(one[REPLY_OF] not in range(1, place + 1) for one in references(args)):
        raise WorldError(f"{where}: {REPLY_OF} must be the number of an earlier call")
    return Call(name, args)


def filled(call: Call, trial: int, made: Sequence[Made]) -> Call:
    """A kept call for one fault-free run. `made` has the new rows of each call before it."""

    def fill(value: Json) -> Json:
        match value:
            case {"row_of": int(number), "table": str(table)} if len(value) == 2:
                return made[number - 1][table]
            case {"either": [_, _] as both} if len(value) == 1:
                return both[trial]
            case dict():
                return {name: fill(item) for name, item in value.items()}
        return [fill(item) for item in value] if isinstance(value, list) else value

    return Call(call.tool, fill(call.args))


def names_new_rows(calls: Sequence[Call]) -> bool:
    return any(
        paths.last_name(path) == "row_of" for call in calls for path, _ in paths.leaves(call.args)
    )


def _recorded(trace: Trace, world: World) -> list[str]:
    first, *others = (
        _replayable(reference_run.writes, world) for reference_run in trace.references
    )
    names = [effect.call.tool for effect in first]
    again = next((one for one in others if [e.call.tool for e in one] == names), first)
    calls = []
    made: dict[tuple[str, str], Row] = {}
    for number, (effect, twin) in enumerate(zip(first, again, strict=True), 1):
        tool, call = world.tool[effect.call.tool], effect.call
        if tool.idempotency and (key := call.at(tool.idempotency)):
            # The agent's own key may be new each time, and `accept` would show that as a change.
            steady = str(UUID(int=number, version=4)) if RANDOM.search(str(key)) else f"k{number}"
            key = steady if isinstance(key, str) else number
            call = Call(call.tool, paths.with_value(call.args, tool.idempotency, key))
        if not tool.problem(call.without(tool.precondition).args):
            call = call.without(tool.precondition)
        other = twin.call.without(tool.idempotency, tool.precondition).args
        args = _referring(call.args, other, "", made, trace.start)
        calls.append(f"{tool.name} {json.encode(args).decode()}")
        made |= _ids_made(effect, number)
    return calls


def _replayable(effects: Sequence[Effect], world: World) -> list[Effect]:
    """Not a repeat that its key made harmless, nor a read unless a write names a row of its."""
    given = {str(leaf) for effect in effects for _, leaf in paths.leaves(effect.call.args)}
    kept, keys = [], set()
    for effect in (effect for effect in effects if effect.call.tool in world.tool):
        tool = world.tool[effect.call.tool]
        key = str(effect.call.at(tool.idempotency) or "")
        if tool.effect == "read":
            kept += [effect] * any(c.before is None and c.key in given for c in effect.changes)
        elif effect.changes or not key or (tool.name, key) not in keys:
            kept.append(effect)
        keys.add((tool.name, key))
    return kept


def _ids_made(effect: Effect, number: int) -> dict[tuple[str, str], Row]:
    """By kind and value, each id that the call made, and how to refer to it."""
    before = {str(v) for c in effect.changes for _, v in paths.leaves(c.before or {})}
    given = {str(leaf) for _, leaf in paths.leaves(effect.call.args)}
    new = [change for change in effect.changes if change.before is None]
    found: dict[tuple[str, str], Row] = {}
    for change in new:
        if change.key not in given and sum(one.table == change.table for one in new) == 1:
            kind = change.table if change.key.isdecimal() else ""
            found[kind, change.key] = {"row_of": number, "table": change.table}
    for path, leaf in paths.leaves(effect.reply.value):
        is_id = not path or paths.words(path)[-1:] in (["id"], ["uuid"], ["ref"], ["reference"])
        if not (isinstance(leaf, str | int) and paths.is_single(path)):
            continue
        if not (is_id or RANDOM.search(str(leaf))):
            continue
        reference = {REPLY_OF: number, FIELD: path}
        if not (text := str(leaf)).isdecimal() and text not in before | given:
            found["", text] = reference
        elif text.isdecimal():  # any table may have a row 7, so only its own table's names fit
            found |= {(change.table, text): reference for change in new if change.key == text}
    return found


def _referring(
    value: Json, other: Json, name: str, made: dict[tuple[str, str], Row], start: State
) -> Json:
    """`other` is what the second fault-free run gave in the same place."""
    if isinstance(value, dict):
        others = other if isinstance(other, dict) else {}
        return {k: _referring(item, others.get(k), k, made, start) for k, item in value.items()}
    if isinstance(value, list):
        twins = other if isinstance(other, list) and len(other) == len(value) else value
        return [_referring(a, b, name, made, start) for a, b in zip(value, twins, strict=True)]
    text = str(value)
    kind = table_called(name, tuple({t: None for t, _ in made})) if text.isdecimal() else ""
    if (kind, text) in made:
        return made[kind, text]
    is_row = any(text in rows for rows in start.values())
    if value != other and looks_fresh(value) and looks_fresh(other) and not is_row:
        return {"either": [value, other]}
    return value
