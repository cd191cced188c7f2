"""From a declared tool and its schemas to the description that the engine works with."""

from dataclasses import replace

from mayday.core.calls import Row
from mayday.core.errors import InputError, unknown
from mayday.core.tools import CONTROLS, Field, Paging, Tool
from mayday.sdk.declared import DeclaredTool
from mayday.sdk.hints import Vocabulary

_PAGING = ("items", "cursor", "next", "total")


def described(
    declared: DeclaredTool, description: str, takes: Row, gives: Row, words: Vocabulary
) -> Tool:
    if declared.name in CONTROLS:
        raise InputError("MAYDAY keeps this name for itself; pass another as name=")
    words = replace(words, ids={**words.ids, **declared.ids})
    words.check()
    if declared.shows and declared.shows not in words.tables:
        raise InputError(f"shows: {unknown('table', declared.shows, words.tables)}")
    args, reply = words.fields(takes), words.reply(gives, declared.shows)
    paging = declared.paging or {}
    if paging and not {*_PAGING[:3]} <= paging.keys() <= {*_PAGING}:
        raise InputError("paging: give `items`, `cursor`, `next` and perhaps `total`")
    lists = [name for name, spec in reply.items() if spec.type == "rows"]
    for what, names, known in (
        ("argument", [declared.idempotency, declared.precondition, paging.get("cursor")], args),
        ("argument or field", declared.ids, [*args, *reply, *_listed_fields(reply)]),
        ("reply field", [declared.observed_at, paging.get("next"), paging.get("total")], reply),
        ("list of records", [paging.get("items")], lists),
    ):
        for name in (name for name in names if name and name not in known):
            raise InputError(unknown(what, name, known))
    for name, spec in args.items():
        if name in (declared.idempotency, declared.precondition):
            args[name] = replace(spec, optional=spec.optional or name == declared.idempotency)
        elif declared.hands_off and spec.type == "code" and name not in words.types:
            args[name] = replace(spec, type="text")
    if declared.observed_at:
        reply[declared.observed_at] = Field("time")
    return Tool(
        name=declared.name,
        effect="write" if declared.writes else "read",
        description=description,
        args=args,
        reply=reply,
        paging=Paging(**paging) if paging else None,
        observed_at=declared.observed_at,
        idempotency=declared.idempotency,
        precondition=declared.precondition,
        hands_off=declared.hands_off,
    )


def _listed_fields(reply: dict[str, Field]) -> list[str]:
    return [name for spec in reply.values() for name in spec.fields]
