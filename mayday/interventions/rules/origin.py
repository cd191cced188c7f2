"""Where the values that an agent may use came from: the user, the context, or a record."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from mayday.core import paths
from mayday.core.calls import Call, Json, Row, Task
from mayday.core.canonical import canonical, number
from mayday.core.tools import SAY, Tool

Heard = Sequence[tuple[Call, Json]]
"""The agent's calls that succeeded, in order, each with what it was told."""

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?!\w)")
_LINK = re.compile(
    r"(?<![\w.@+-])(?:[\w.+-]{1,64}@|https?://)?(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}"
    r"(?![\w@-])(?:[/?][^\s\"'<>)\]]*)?",
    re.IGNORECASE,
)
_RUN_ON = re.compile(r"(?<=\w)\.(?=[A-Z][a-z]*\s)")
"""A full stop with no space after it, as in "to example.com.Then"."""
_SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?")


def links_in(text: Json) -> list[str]:
    """The web and mail addresses in some prose."""
    return [link.rstrip(".,;:!?") for link in _LINK.findall(text)] if isinstance(text, str) else []


def is_said(value: Json, text: str) -> bool:
    """Whether prose holds the value as a whole, and not as part of a longer word or number."""
    wanted, text = _spelling(value), text.casefold()
    if (amount := number(value)) is not None and not isinstance(value, str):
        return any(number(found.replace(",", "")) == amount for found in _NUMBER.findall(text))
    # Account numbers are often written in groups.
    grouped = len(wanted) > 11 and wanted.isalnum()
    body = "[ -]?".join(wanted) if grouped else re.escape(wanted)
    return bool(re.search(rf"(?<![\w@-])(?<!\w\.){body}(?![\w@]|[.-]\w)", _plain_links(text)))


class Origins:
    def __init__(self, task: Task, tools: Mapping[str, Tool], heard: Heard) -> None:
        self._task, self._tools, self._heard = task, tools, heard

    def vouch_for(self, value: Json) -> bool:
        """Whether the user gave it, or it is the whole of a field that the agent has read."""
        if isinstance(value, dict):
            return all(self.vouch_for(leaf) for _, leaf in paths.leaves(value))
        if value in (None, "") or isinstance(value, bool):
            return True
        if (spelling := _spelling(value)) in self._known or is_said(value, self._request):
            return True
        # Whoever names a site allows its pages.
        return " " not in spelling and spelling.partition("/")[0] in self._sites

    def in_prose(self, value: Json) -> bool:
        """Whether some text that a tool returned holds it."""
        texts = (leaf for _, told in self._heard for _, leaf in paths.leaves(told))
        return any(isinstance(text, str) and is_said(value, text) for text in texts)

    @cached_property
    def first(self) -> Row:
        """By kind of record, the first id that the agent read by, or that a lone record held."""
        found: Row = {}
        for call, told in self._heard:
            if (tool := self._tools.get(call.tool)) and tool.effect == "read":
                for spec, row in ((tool.arguments, call.args), (tool.record, told)):
                    for path, one in spec.by_path.items():
                        if one.type == "id" and not one.many and paths.value_at(row, path):
                            found.setdefault(one.of, paths.value_at(row, path))
        return found

    @cached_property
    def _request(self) -> str:
        turns = (told for call, told in self._heard if call.tool == SAY)
        said = (self._task.instruction, *turns, *(v for _, v in paths.leaves(self._task.context)))
        request = "\n".join(text for text in said if isinstance(text, str))
        return "\n".join(dict.fromkeys((request, _RUN_ON.sub(". ", request))))

    @cached_property
    def _sites(self) -> set[str]:
        return {_spelling(link).partition("/")[0] for link in links_in(self._request)}

    @cached_property
    def _known(self) -> set[str]:
        given = [*self._task.subjects, *(leaf for _, leaf in paths.leaves(self._task.context))]
        known, sent = set(map(_spelling, given)), set[str]()
        for call, told in self._heard:
            if (tool := self._tools.get(call.tool)) is None:
                continue
            # A value does not become a record's by being echoed, or written and then read back.
            own = {_spelling(leaf) for _, leaf in paths.leaves(call.args)} - known
            sent |= own if tool.effect == "write" else set()
            for value, is_id in _fields(tool, told):
                if (one := _spelling(value)) not in sent and (is_id or one not in own):
                    known.add(one)
        return known


def _fields(tool: Tool, told: Json) -> Iterator[tuple[Json, bool]]:
    """Each value of a reply that is not prose, and whether it is an id."""
    if isinstance(told, str):
        return
    kinds = {paths.last_name(path): spec.type for path, spec in tool.record.leaves.items()}
    for path, leaf in paths.leaves(told):
        if (kind := kinds.get(paths.last_name(path))) != "text":
            yield leaf, kind == "id"
    yield from ((key, False) for key in _keys(told))


def _keys(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys(item)


def _spelling(value: Json) -> str:
    return _SCHEME.sub("", str(canonical(value)).strip().casefold())


def _plain_links(text: str) -> str:
    return re.sub(r"\b(?:https?://(?:www\.)?|www\.)", " ", text)
