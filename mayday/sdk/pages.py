"""How a read pages: as declared, or as the usual names of its arguments and fields say."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mayday.core import paths
from mayday.core.errors import InputError, unknown
from mayday.core.paging import PagedBy, Paging
from mayday.core.tools import Field, Tool

_CHOOSERS: dict[str, PagedBy] = {
    "cursor": "cursor",
    "after": "id",
    "offset": "offset",
    "page": "number",
}
_REPLIED = ("next", "total", "more", "pages")
_HOW = (
    "paging: give `items`; one of `cursor` with `next`, `after`, `offset` and `page`; "
    "and perhaps `more`, `total` and `pages`"
)
_USUAL = {
    "cursor": "cursor pagetoken nexttoken nextpagetoken startcursor pagecursor nextcursor "
    "continuationtoken continuation marker after page",
    "after": "startingafter afterid startafter lastid sinceid after",
    "offset": "offset skip startat startindex",
    "page": "page pagenumber pagenum pageno pageindex",
    "next": "nextcursor nextpagetoken nexttoken nextpagecursor endcursor nextmarker "
    "nextcontinuationtoken continuationtoken continuation nextpage next cursor after",
    "more": "hasmore hasnext hasnextpage hasmorepages more istruncated",
    "total": "totalcount totalitems totalresults totalrecords totalrows totalelements totalsize "
    "total count",
    "pages": "totalpages pagecount numpages lastpage pages",
    "items": "data items results records rows values",
}
_TYPES = {
    "offset": ("integer", "json"),
    "page": ("integer", "json"),
    "more": ("bool",),
    "total": ("integer",),
    "pages": ("integer",),
}


def declared_paging(said: Mapping[str, str], tool: Tool) -> Paging:
    """The names are paths, or the ends of paths. Those of an open reply are taken as given."""
    chosen = [name for name in _CHOOSERS if name in said]
    if (
        len(chosen) != 1
        or ("next" in said) != (chosen == ["cursor"])
        or said.keys() - {"items", *chosen, *_REPLIED}
    ):
        raise InputError(_HOW)
    argument = path_of("argument", said[chosen[0]], tool.arguments.by_path)
    items, found = said.get("items", ""), {name: said.get(name) for name in _REPLIED}
    if tool.reply:
        items = path_of("list of records", items or _only(tool.lists), tool.lists)
        fields = tool.record.by_path
        found = {
            what: name and path_of("reply field", name, fields) for what, name in found.items()
        }
    return _paging(tool, items, _CHOOSERS[chosen[0]], argument, found)


def usual_paging(tool: Tool) -> Paging | None:
    lists = {path: spec for path, spec in tool.lists.items() if spec.type == "rows"}
    items = _only(lists) if len(lists) == 1 else _usual("items", lists)
    if tool.effect != "read" or items is None:
        return None
    found = {what: _usual(what, tool.record.by_path) for what in _REPLIED}
    for chooser, by in _CHOOSERS.items():
        if (argument := _usual(chooser, tool.arguments.by_path)) is None:
            continue
        if by == "cursor" and found["next"] and not _is_page_number(tool, argument):
            return _paging(tool, items, by, argument, found)
        # `after` may be a date to filter by, so an id needs a flag beside it or a plainer name.
        vague = by == "id" and _plain(argument) == "after" and not found["more"]
        if by != "cursor" and not vague and (by != "id" or lists[items].key):
            more = found["more"] or found["next"]  # a link is there only while pages follow
            return _paging(tool, items, by, argument, found | {"next": None, "more": more})
    return None


def with_page_fields(tool: Tool) -> Tool:
    """The last page need not name a next one, so that field is optional whatever the hints say."""
    paging = tool.paging
    if paging is None or not paging.next or paging.next not in tool.record.by_path:
        return tool
    loose = replace(tool.record.by_path[paging.next], optional=True)
    return replace(tool, reply=with_field(tool.reply, paging.next, loose))


def with_field(fields: Mapping[str, Field], path: str, spec: Field) -> dict[str, Field]:
    """The fields with one set, through nested records. One that is missing on the way is made."""
    name, _, rest = path.partition(".")
    if path in fields or not rest:
        return {**fields, path: spec}
    holder = fields.get(name)
    if holder is None or holder.type != "record":
        holder = Field("record", inferred=True)
    return {**fields, name: replace(holder, fields=with_field(holder.fields, rest, spec))}


def path_of(what: str, name: str, known: Iterable[str]) -> str:
    """The one path that a declared name stands for."""
    known = list(known)
    fitting = [name] if name in known else [path for path in known if paths.ends_with(path, name)]
    if len(fitting) > 1:
        raise InputError(f"{name!r} could be {' or '.join(fitting)}; give the whole path")
    if not fitting:
        raise InputError(unknown(what, name, known))
    return fitting[0]


def _paging(
    tool: Tool, items: str, by: PagedBy, argument: str, found: Mapping[str, str | None]
) -> Paging:
    return Paging(
        items=items,
        cursor=argument,
        by=by,
        next=found["next"],
        total=found["total"],
        more=found["more"],
        pages=found["pages"],
        first=0 if by == "number" and tool.arguments.by_path[argument].default == 0 else 1,
    )


def _usual(what: str, fields: Mapping[str, Field]) -> str | None:
    kinds = _TYPES.get(what)
    called = {_plain(path): path for path, f in fields.items() if not kinds or f.type in kinds}
    return next((called[name] for name in _USUAL[what].split() if name in called), None)


def _plain(path: str) -> str:
    return "".join(paths.words(paths.last_name(path)))


def _is_page_number(tool: Tool, argument: str) -> bool:
    return _plain(argument) == "page" and tool.arguments.by_path[argument].type == "integer"


def _only(lists: Mapping[str, Field]) -> str:
    return next(iter(lists)) if len(lists) == 1 else ""
