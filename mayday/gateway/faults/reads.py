"""The fault that makes a read show earlier books."""

from collections.abc import Sequence
from random import Random
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta
from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, copied
from mayday.core.tools import BARE, Field
from mayday.gateway.bounds import Bounds, broken, drawn_seconds
from mayday.gateway.faults.base import Backend, Fault, Label, about
from mayday.gateway.faults.shown import Shown


class ReadFault(Fault, frozen=True, kw_only=True):
    on: ClassVar[Literal["write", "read", "any"]] = "read"


def as_shown(value: Json, spec: Field, truth: Json = None) -> Json:
    """A scalar from an attack, turned back into text where its field holds text."""
    if isinstance(value, int | float) and (isinstance(truth, str) or spec.problem(value)):
        return str(value).lower()
    return value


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
            description="By label, the fields that a row had then, by name or path.",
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
        if reply.error or not named:
            return reply.error is None
        shown = Shown(backend.tool, reply.value)
        ids = [row.id for row in shown.rows()] + [item.id for item in shown.items()]
        return not named.isdisjoint(filter(None, ids))

    def apply(self, call: Call, backend: Backend) -> Reply:
        edited = bool(self.missing or self.was)
        reply = backend.execute_as_of(call, None if edited else self.seconds)
        if reply.error:
            # A row that did not exist yet gives an error, which has no time to show its age.
            backend.missed()
            return backend.peek(call) if reply.code == "not_found" else reply
        shown = Shown(backend.tool, copied(reply.value))
        for label, fields in (self.was or {}).items():
            _set_fields(shown, backend.labels.get(label, ""), fields)
        hidden = [backend.labels.get(label, "") for label in self.missing]
        if edited or self.seconds:
            return Reply(_without(shown, hidden))
        return Reply(_without(shown, _as_if_new(shown, backend.peek(call).value, backend)))


def _set_fields(shown: Shown, id_: str, fields: dict[str, Any]) -> None:
    for place in (place for row in shown.rows() if row.id == id_ for place in row.places):
        for name in (name for name in fields if paths.ends_with(place.path, name)):
            place.record[place.name] = as_shown(fields[name], place.spec, place.value)


def _as_if_new(shown: Shown, fresh: Json, backend: Backend) -> list[str | None]:
    """A row to leave out, if the earlier books show what the present ones do."""
    tool = shown.tool
    if [row for _, row in tool.rows(shown.value())] != [row for _, row in tool.rows(fresh)]:
        return []
    listed = shown.items() if BARE in tool.reply else []
    ids = list(dict.fromkeys([item.id for item in listed] or [row.id for row in shown.rows()]))
    labelled = [id_ for id_ in ids if id_ in backend.labels.values()]
    return [backend.rng.choice(labelled or ids)] if ids else []


def _without(shown: Shown, ids: Sequence[str | None]) -> Json:
    """None stands for the last of the rows that have no id."""
    lists, paging, gone = shown.tool.lists, shown.tool.paging, 0
    for id_ in ids:
        items = [i for i in shown.items() if i.id == id_ and (i.path in lists or i.path == BARE)]
        items = items or [item for item in shown.items() if id_ and item.id == id_]
        if items and not (shown.tool.shows and id_ is None):
            del items[-1].holder[items[-1].at]
            gone += 1
    value = shown.value()
    if gone and paging and paging.total and (total := paging.total_of(value)) is not None:
        return paths.with_value(value, paging.total, total - gone)
    return value
