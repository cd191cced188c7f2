"""From a declared tool and its schemas to the description that the engine works with."""

from dataclasses import replace

from mayday.core import paths
from mayday.core.calls import Row
from mayday.core.errors import InputError, unknown
from mayday.core.tools import BARE, CONTROLS, Field, Tool
from mayday.sdk.declared import DeclaredTool
from mayday.sdk.hints import Vocabulary
from mayday.sdk.pages import declared_paging, path_of, usual_paging, with_field, with_page_fields


def described(
    declared: DeclaredTool, description: str, takes: Row, gives: Row, words: Vocabulary
) -> Tool:
    if declared.name in CONTROLS:
        raise InputError("MAYDAY keeps this name for itself; pass another as name=")
    words = replace(words, ids={**words.ids, **declared.ids})
    words.check()
    if declared.shows and declared.shows not in words.tables:
        raise InputError(f"shows: {unknown('table', declared.shows, words.tables)}")
    # An envelope that the hints leave open is no row of the table. Its items are.
    enveloped = (declared.paging or {}).get("items") and not gives.get("properties")
    reply = words.reply(gives, "" if enveloped else declared.shows)
    tool = Tool(
        name=declared.name,
        effect="write" if declared.writes else "read",
        description=description,
        args=words.arguments(takes),
        reply=reply.fields,
        shows=reply.of,
        hands_off=declared.hands_off,
        marks=declared.marks,
    )
    return with_reply_settings(declared, _with_write_settings(declared, tool, words), words)


def with_reply_settings(declared: DeclaredTool, tool: Tool, words: Vocabulary) -> Tool:
    """Finds the fields that the declaration names. A reply that is still open may have any."""
    is_open = not tool.reply
    known = [*tool.arguments.leaves, *tool.record.leaves]
    for name in () if is_open and tool.effect == "read" else declared.ids:
        if not any(paths.ends_with(path, name) for path in known):
            raise InputError(unknown("argument or field", name, known))
    paging = declared_paging(declared.paging, tool) if declared.paging else usual_paging(tool)
    reply, seen_at = dict(tool.reply), declared.observed_at
    if paging and is_open:
        rows = words.reply({"type": "array"}, declared.shows).fields.get(BARE, Field("rows"))
        reply = with_field(reply, paging.items, replace(rows, inferred=True))
        for path in filter(None, (paging.next, paging.total, paging.more, paging.pages)):
            reply = with_field(reply, path, Field("json", optional=True, inferred=True))
    if seen_at:
        seen_at = seen_at if is_open else path_of("reply field", seen_at, tool.record.by_path)
        inferred = is_open or tool.record.by_path[seen_at].inferred
        reply = with_field(reply, seen_at, Field("time", inferred=inferred))
    return with_page_fields(replace(tool, reply=reply, paging=paging, observed_at=seen_at))


def _with_write_settings(declared: DeclaredTool, tool: Tool, words: Vocabulary) -> Tool:
    args, given = dict(tool.args), tool.arguments.by_path
    key, since = (
        name and path_of("argument", name, given)
        for name in (declared.idempotency, declared.precondition)
    )
    for path, spec in given.items():
        if path == key:
            args = with_field(args, path, replace(spec, optional=True))
        elif declared.hands_off and spec.type == "code" and path != since:
            args = with_field(args, path, replace(spec, type=words.declared_type(path) or "text"))
    return replace(tool, args=args, idempotency=key, precondition=since)
