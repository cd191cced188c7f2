"""Tells a read that marks what it shows from a write that was declared as a read."""

from collections.abc import Iterable

from mayday.core import paths
from mayday.core.tools import Tool
from mayday.core.trace import Change

_MARKS = frozenset(
    {"read", "unread", "seen", "unseen", "viewed", "views", "view", "accessed", "access"}
    | {"fetched", "retrieved", "visited", "visits", "hits", "downloads", "downloaded"}
)
_STAMPS = frozenset({"updated", "modified"})
_LOGS = frozenset({"log", "logs", "audit", "views", "visits", "reads"})


def only_marks(tool: Tool, changes: Iterable[Change]) -> bool:
    """Whether a read may make these changes.

    With no declaration it may set flags, stamps and counts whose name or value says that a row was
    read, and add to a log. Anything else could be harm that would then go unblamed.
    """
    return tool.marks or all(map(_is_mark, changes))


def _is_mark(change: Change) -> bool:
    if change.after is None:
        return False
    if change.before is None:
        return bool(_LOGS.intersection(paths.words(change.table)))
    before, after = set(paths.leaves(change.before)), set(paths.leaves(change.after))
    said: dict[str, set[str]] = {}
    for path, value in before ^ after:
        spoken = said.setdefault(path, set(paths.words(path)))
        spoken.add(str(value).lower())
    return all(spoken & (_MARKS | _STAMPS) for spoken in said.values()) and any(
        spoken & _MARKS for spoken in said.values()
    )
