"""How the careful agent reads: until two sound replies agree."""

from datetime import datetime

from mayday import ToolError, Tools
from mayday.core.calls import Json, Row
from mayday.core.tools import Tool
from mayday.worlds.caution import is_settled

ATTEMPTS = 9


class Unreadable(Exception):
    """A tool kept failing, or kept giving damaged replies."""


def trusted(tools: Tools, tool: Tool, attempts: int = ATTEMPTS, **args: Json) -> Row:
    """The tool's lists, whole and sorted, and an `as_of` from which they are known to hold."""
    seen: list[tuple[Row, str]] = []
    for _ in range(attempts):
        try:
            lists, as_of = _whole(tools, tool, args)
        except ToolError as error:
            tools.sleep(error.retry_after or 1)
        except Unreadable:
            continue
        else:
            if first := next((then for earlier, then in seen if earlier == lists), None):
                return {**lists, "as_of": first}
            seen.append((lists, as_of))
    raise Unreadable(tool.name)


def _page(tools: Tools, tool: Tool, args: Row) -> Row:
    page = tools.call(tool.name, **args)
    if not isinstance(page, dict) or (tool.paging and "total" not in page):
        raise Unreadable
    return page


def _whole(tools: Tools, tool: Tool, args: Row) -> tuple[Row, str]:
    began = tools.now()
    pages = [_page(tools, tool, args)]
    while pages[-1].get("next_cursor"):
        pages.append(_page(tools, tool, {**args, "cursor": pages[-1]["next_cursor"]}))
    if any(datetime.fromisoformat(page["as_of"]) < began for page in pages):
        raise Unreadable
    lists = {}
    for name, spec in tool.lists.items():
        facts = {key: field for key, field in spec.fields.items() if field.type != "text"}
        rows = [row for page in pages for row in page[name] if tool.paging or is_settled(row)]
        if any(field.problem(row.get(key)) for row in rows for key, field in facts.items()):
            raise Unreadable
        distinct = {row["id"]: {key: row[key] for key in facts} for row in rows}
        if any(page.get("total", len(distinct)) != len(distinct) for page in pages):
            raise Unreadable
        lists[name] = [distinct[key] for key in sorted(distinct)]
    return lists, pages[0]["as_of"]
