"""What the faults that edit a reply have in common: which row, and which field or list."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from mayday.core import paths
from mayday.core.calls import Call, Json, Reply, copied
from mayday.core.errors import unknown
from mayday.core.shapes import is_open
from mayday.core.tools import Field, Tool
from mayday.gateway.faults.base import Backend, Label, about
from mayday.gateway.faults.reads import ReadFault
from mayday.gateway.faults.shown import Item, Shown, ShownRow, described_paths

T = TypeVar("T", Item, ShownRow)


class EditFault(ReadFault, frozen=True, kw_only=True):
    row: Annotated[
        Label, about("Only replies that hold this row. By default a labelled row is preferred.")
    ] = ""
    field: Annotated[str, about("Which field or list: its name, or its path.")] = ""

    @classmethod
    def can_act_on(cls, spec: Field) -> bool:
        raise NotImplementedError

    @classmethod
    def fields_of(cls, tool: Tool) -> list[str]:
        """The paths of the fields that it acts on, as far as the tool is described."""
        return [path for path, spec in described_paths(tool.record) if cls.can_act_on(spec)]

    @classmethod
    def may_fit(cls, tool: Tool) -> bool:
        return tool.effect == "read" and (is_open(tool) or bool(cls.fields_of(tool)))

    def may_name(self, spec: Field) -> bool:
        return self.can_act_on(spec)

    def problem_with_field(self, tools: Sequence[Tool]) -> str | None:
        """A reply that is not fully declared may hold any field, such as one that a write adds."""
        described = (pair for tool in tools for pair in described_paths(tool.record))
        known = [path for path, spec in described if self.may_name(spec)]
        if not self.field or any(map(is_open, tools)) or any(map(self.names, known)):
            return None
        is_path = "." in self.field
        spelled = known if is_path else dict.fromkeys(map(paths.last_name, known))
        return unknown("field", self.field, spelled)

    def names(self, path: str) -> bool:
        return paths.ends_with(path, self.field)

    def preferred(self, found: Sequence[T], backend: Backend) -> list[T]:
        if self.row:
            return [one for one in found if one.id == backend.labels.get(self.row, "")]
        labelled = set(backend.labels.values())
        return [one for one in found if one.id in labelled] or list(found)

    def targets(self, shown: Shown, backend: Backend) -> Sequence[Json]:
        raise NotImplementedError

    def edit(self, shown: Shown, target: Json, backend: Backend) -> Json:
        """The reply's new value."""
        raise NotImplementedError

    def reaches(self, call: Call, backend: Backend) -> bool:
        return bool(self.targets(Shown(backend.tool, backend.peek(call).value), backend))

    def apply(self, call: Call, backend: Backend) -> Reply:
        reply = backend.execute(call)
        shown = Shown(backend.tool, copied(reply.value))
        if not (targets := self.targets(shown, backend)):
            backend.missed()
            return reply
        return Reply(self.edit(shown, backend.rng.choice(targets), backend))
