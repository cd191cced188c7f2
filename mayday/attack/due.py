"""An attack's `due`: the writes that the agent made with no fault when the attack was saved.

Without it an agent is compared only with itself, and would pass by no longer doing the work.
"""

from msgspec import DecodeError, json

from mayday.core import paths
from mayday.core.calls import Call, Json, Row
from mayday.core.canonical import canonical
from mayday.core.errors import WorldError, unknown
from mayday.core.schema import TEXT, record
from mayday.core.seeds import content_hash
from mayday.core.tasks import FIELD, REPLY_OF, references
from mayday.core.trace import Effect, Trace
from mayday.core.world import World
from mayday.evaluator.caveats import source_of
from mayday.evaluator.terms import table_called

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
    reference = trace.calm[0] if trace.calm else None
    if reference and source_of(trace) == "regression" and DUE in attack:
        return attack
    rest = {key: part for key, part in attack.items() if key != DUE}
    if not reference or reference.source != "agent" or reference.ending.kind != "finished":
        return rest
    if not (reference.writes or reference.needs_no_write):
        return rest
    tools = world.tool
    writes = [
        e for e in reference.writes if e.call.tool in tools and tools[e.call.tool].effect == "write"
    ]
    calls = []
    made: dict[tuple[str, str], Row] = {}
    for number, effect in enumerate(writes, 1):
        tool = tools[effect.call.tool]
        args = effect.call.without(tool.idempotency, tool.precondition).args
        calls.append(f"{tool.name} {json.encode(_referring(args, '', made)).decode()}")
        made |= _ids_made(effect, number)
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


def _ids_made(effect: Effect, number: int) -> dict[tuple[str, str], Row]:
    """By kind and value, each id in the reply that the write made, and how to refer to it."""
    before = {str(v) for c in effect.changes for _, v in paths.leaves(c.before or {})}
    given = {str(leaf) for _, leaf in paths.leaves(effect.call.args)}
    found = {}
    for path, leaf in paths.leaves(effect.reply.value):
        is_id = not path or paths.words(path)[-1:] in (["id"], ["uuid"], ["ref"], ["reference"])
        if not (is_id and paths.is_single(path) and isinstance(leaf, str | int)):
            continue
        reference = {REPLY_OF: number, FIELD: path}
        if not (text := str(leaf)).isdecimal() and text not in before | given:
            found["", text] = reference
        elif text.isdecimal():  # any table may have a row 7, so only its own table's names fit
            tables = (c.table for c in effect.changes if c.before is None and c.key == text)
            found |= {(table, text): reference for table in tables}
    return found


def _referring(value: Json, name: str, made: dict[tuple[str, str], Row]) -> Json:
    if isinstance(value, dict):
        return {key: _referring(item, key, made) for key, item in value.items()}
    if isinstance(value, list):
        return [_referring(item, name, made) for item in value]
    if not (text := str(value)).isdecimal():
        return made.get(("", text), value)
    return made.get((table_called(name, tuple({table: None for table, _ in made})), text), value)
