"""What a call is taken for, by a world's declarations or else by its names."""

import re
from collections.abc import Mapping
from functools import lru_cache

from mayday.core import paths
from mayday.core.calls import Call, Json, ids_in
from mayday.core.canonical import canonical
from mayday.core.seeds import content_hash
from mayday.core.spellings import number
from mayday.core.tools import CONTROLS, Tool

_READS = {"get", "list", "search", "find", "fetch", "read", "lookup", "retrieve", "describe"}
_READS_IF_FIRST = {
    *("look", "check", "query", "show", "view", "count", "load", "browse", "inspect", "preview"),
    *("calculate", "compute", "estimate", "validate", "verify", "think", "is", "has", "head"),
}
_READS_IF_LAST = {"status", "details", "info", "history", "query", "answer", "result"}
_CHANGES = {
    *("create", "add", "update", "set", "put", "patch", "post", "send", "make", "mark", "modify"),
    *("change", "delete", "remove", "cancel", "void", "submit", "pay", "save", "write", "execute"),
    *("run", "and", "or", "out", "in"),
}
_UNDOES = {"void", "cancel", "reverse", "undo", "delete", "remove", "revoke"}
_SETS = {"set", "update", "modify", "change", "put", "patch"}
_PROSE = {"reason", "memo", "note", "notes", "description", "message", "body", "comment", "text"}
_KEYS = (["request", "id"], ["client", "token"], ["request", "token"], ["dedupe", "key"])
_PROSE_WORDS = 6
_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_REFERENCES = {"reference", "ref", "external", "client", "correlation"}
_STAMPS = (["nonce"], ["timestamp"], ["requested", "at"], ["created", "at"], ["submitted", "at"])


class Meanings:
    def __init__(self, declared: Mapping[str, Tool]) -> None:
        self._declared = declared

    def writes(self, tool: str) -> bool:
        if tool in self._declared:
            return self._declared[tool].effect == "write"
        return tool not in CONTROLS and not _is_named_as_a_read(tool)

    def key(self, call: Call) -> Json:
        """The idempotency key that it carries, or None."""
        return next(filter(None, map(call.at, self._key_paths(call))), None)

    def intent(self, call: Call, with_prose: bool) -> str:
        """Equal for two calls that ask for the same, whatever their keys and spellings."""
        whole = call.without(*self._key_paths(call))
        prose = [path for path, value in paths.leaves(whole.args) if _is_prose(path, value)]
        rest = whole.without(*filter(paths.is_single, prose))
        is_all_prose = not any(paths.leaves(rest.args))
        args = whole.args if with_prose or is_all_prose else rest.args
        return content_hash(call.tool, canonical(args))

    def _key_paths(self, call: Call) -> list[str]:
        if call.tool in self._declared:
            return list(filter(None, [self._declared[call.tool].idempotency]))
        named = ((path, paths.words(path)) for path, _ in paths.leaves(call.args))
        return [path for path, words in named if "idempotency" in words or words in _KEYS]


@lru_cache(maxsize=4096)
def _is_named_as_a_read(tool: str) -> bool:
    """Any other name is taken for a write's, since a missed suspect costs more than a false one."""
    method, space, _ = tool.partition(" /")
    words = paths.words(method if space else tool.rpartition("__")[2])
    if not words or {"and", "or"} & set(words):
        return False
    if words[0] in _READS:
        return True
    if _CHANGES & set(words):
        return False
    return words[0] in _READS_IF_FIRST or words[-1] in _READS_IF_LAST or bool(_READS & set(words))


def without_marks(call: Call) -> Call:
    """Without what a client makes anew for each try: a random reference, or the time."""

    def is_mark(path: str, value: Json) -> bool:
        words = paths.words(paths.last_name(path))
        return words in _STAMPS or bool(_REFERENCES & set(words) and _UUID.fullmatch(str(value)))

    marks = [path for path, value in paths.leaves(call.args) if is_mark(path, value)]
    rest = call.without(*filter(paths.is_single, marks))
    return rest if any(paths.leaves(rest.args)) else call


def _is_prose(path: str, value: Json) -> bool:
    is_named = bool(_PROSE & set(paths.words(paths.last_name(path))[-1:]))
    return is_long_text(value) or (is_named and isinstance(value, str))


def is_long_text(value: Json) -> bool:
    return isinstance(value, str) and len(value.split(maxsplit=_PROSE_WORDS)) >= _PROSE_WORDS


def holds_an_amount(call: Call) -> bool:
    values = (value for path, value in paths.leaves(call.args) if not _is_an_id(path))
    return any(not isinstance(one, bool) and number(str(one)) is not None for one in values)


def ids(value: Json) -> list[str]:
    """Those that a call's arguments or a reply hold, by the names of their fields."""
    return [one for path, leaf in paths.leaves(value) if _is_an_id(path) for one in ids_in(leaf)]


def _is_an_id(path: str) -> bool:
    return paths.words(paths.last_name(path))[-1:] in (["id"], ["ids"])


def may_undo(later: Call, write: Call) -> bool:
    """By its name alone: as a void undoes a payment, or a new value undoes the one before."""
    words = set(paths.words(later.tool))
    if later.tool == write.tool:
        return bool(words & _SETS) and later.args != write.args
    return bool(words & _UNDOES)
