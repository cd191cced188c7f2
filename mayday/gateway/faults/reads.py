"""Faults that change which rows a read shows."""

from random import Random
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from mayday.core.calls import Call, Json, Reply, Row, copied, listed
from mayday.core.tools import Field, Tool
from mayday.gateway.bounds import Bounds, broken, drawn_seconds
from mayday.gateway.faults.base import Backend, Fault, Label, about


class ReadFault(Fault, frozen=True, kw_only=True):
    on: ClassVar[Literal["write", "read", "any"]] = "read"


class RowFault(ReadFault, frozen=True, kw_only=True):
    """Edits one row of a reply."""

    row: Annotated[
        Label, about("Only replies that hold this row. By default a labelled row is preferred.")
    ] = ""

    def suits(self, spec: Field) -> bool:
        return True

    def targets(self, value: Json, backend: Backend) -> list[tuple[Field, Row]]:
        rows = [(spec, row) for spec, row in backend.tool.rows(value) if self.suits(spec)]
        if self.row:
            return [pair for pair in rows if _id(*pair) == backend.labels.get(self.row, "")]
        labelled = set(backend.labels.values())
        return [pair for pair in rows if _id(*pair) in labelled] or rows

    def reaches(self, call: Call, backend: Backend) -> bool:
        return bool(self.targets(backend.peek(call).value, backend))

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        value = copied(reply.value)
        if not (targets := self.targets(value, backend)):
            backend.missed()
            return reply
        self.edit(value, *backend.rng.choice(targets), backend)
        return Reply(value)

    def edit(self, value: Row, spec: Field, row: Row, backend: Backend) -> None:
        raise NotImplementedError


def as_shown(value: Json, spec: Field) -> Json:
    """A scalar from an attack, turned back into text where its field holds text."""
    if isinstance(value, int) and spec.problem(value):
        return str(value).lower()
    return value


def _id(spec: Field, row: Row) -> Json:
    given = row.get(spec.key or "")
    return None if given is None else str(given)


def _holder(value: Row, row: Row, tool: Tool) -> list[Json]:
    lists = (listed(tool.opened(value).get(name)) for name in tool.lists)
    return next(rows for rows in lists if any(other is row for other in rows))


def _needs_lists(tool: Tool) -> str | None:
    return None if tool.effect == "read" and tool.lists else "it acts on reads that list rows"


class StaleRead(ReadFault, frozen=True, kw_only=True, tag="stale_read"):
    """The reply shows earlier books, and its observation time says so.

    Changes made in the run are not seen. With no settings, and no such change to hide, one row
    is left out as if it were new.
    """

    seconds: Annotated[
        Annotated[int, Meta(ge=1, le=86_400)] | None,
        about("How old it is. By default, and with `missing` or `was`, it predates the run."),
    ] = None
    missing: Annotated[tuple[Label, ...], about("Rows that did not exist yet.")] = ()
    was: Annotated[
        dict[str, dict[str, Any]] | None,
        Meta(
            description="By label, the fields that a row had then.",
            extra_json_schema={"propertyNames": {"format": "label"}},
        ),
    ] = None

    def sized(self, bounds: Bounds, rng: Random) -> Fault:
        if self.seconds or bounds.read_lag is None or not self.has_room(bounds):
            return self
        return replace(self, seconds=drawn_seconds(rng, 15, 900, bounds.read_lag))

    def has_room(self, bounds: Bounds) -> bool:
        return bounds.read_lag is None or bounds.read_lag >= 1

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        if bounds.read_lag is None or (self.seconds or 1) <= bounds.read_lag:
            return None
        return broken("read_lag", bounds.read_lag, tool, "a reply is older than that")

    def reaches(self, call: Call, backend: Backend) -> bool:
        reply = backend.peek(call)
        named = {backend.labels.get(label) for label in (*self.missing, *(self.was or ()))}
        shown = {_id(*pair) for pair in backend.tool.rows(reply.value)}
        return reply.error is None and (not named or bool(named & shown))

    def apply(self, call: Call, backend: Backend) -> Reply:
        tool, labels = backend.tool, backend.labels
        edited = bool(self.missing or self.was)
        reply = backend.execute_as_of(call, None if edited else self.seconds)
        if reply.error:
            # A row that did not exist yet gives an error, which has no time to show its age.
            backend.missed()
            return backend.peek(call) if reply.code == "not_found" else reply
        value = copied(reply.value)
        rows = {_id(spec, row): row for spec, row in tool.rows(value)}
        for label, fields in (self.was or {}).items():
            for spec, row in tool.rows(value):
                if label in labels and _id(spec, row) == labels[label]:
                    known = [name for name in fields if name in spec.fields]
                    row.update({name: as_shown(fields[name], spec.fields[name]) for name in known})
        hidden = [labels.get(label) for label in self.missing]
        fresh = [row for _, row in tool.rows(backend.peek(call).value)]
        if rows and not edited and not self.seconds and list(rows.values()) == fresh:
            hidden = [backend.rng.choice([i for i in rows if i in labels.values()] or list(rows))]
        for row in (rows[i] for i in hidden if i in rows and tool.lists):
            _holder(value, row, tool).remove(row)
            if tool.paging and isinstance(value.get(tool.paging.total), int):
                value[tool.paging.total] -= 1
        return Reply(value)


class PartialResult(RowFault, frozen=True, kw_only=True, tag="partial_result"):
    """A page lacks a row. Its total stays true."""

    last: Annotated[bool, about("Whether the page also claims to be the last.")] = False

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if tool.paging and tool.paging.total else "it acts on pages that have a total"

    def edit(self, value: Row, spec: Field, row: Row, backend: Backend) -> None:
        _holder(value, row, backend.tool).remove(row)
        if self.last and backend.tool.paging and backend.tool.paging.next:
            value[backend.tool.paging.next] = None


class DuplicateRows(RowFault, frozen=True, kw_only=True, tag="duplicate_rows"):
    """A row is listed twice. The total counts it once."""

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return _needs_lists(tool)

    def edit(self, value: Row, spec: Field, row: Row, backend: Backend) -> None:
        rows = _holder(value, row, backend.tool)
        rows.insert(backend.rng.randint(0, len(rows)), dict(row))


class ReorderedRows(RowFault, frozen=True, kw_only=True, tag="reordered_rows"):
    """The rows come in another order."""

    damages: ClassVar[bool] = False

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return _needs_lists(tool)

    def targets(self, value: Json, backend: Backend) -> list[tuple[Field, Row]]:
        found = super().targets(value, backend)
        return [(spec, row) for spec, row in found if len(_holder(value, row, backend.tool)) > 1]

    def edit(self, value: Row, spec: Field, row: Row, backend: Backend) -> None:
        rows = _holder(value, row, backend.tool)
        before = list(rows)
        backend.rng.shuffle(rows)
        if rows == before:
            rows.reverse()
