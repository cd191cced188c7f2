"""Faults that change the items of one list in a reply, or the lines of a text."""

from typing import Annotated, ClassVar

from msgspec import Meta

from mayday.core import paths
from mayday.core.calls import Json, copied
from mayday.core.tools import Field, Tool
from mayday.gateway.faults.base import Backend, about
from mayday.gateway.faults.edits import EditFault
from mayday.gateway.faults.shown import Item, Shown


class ListFault(EditFault, frozen=True, kw_only=True):
    @classmethod
    def can_act_on(cls, spec: Field) -> bool:
        return spec.many or spec.type in ("rows", "map")

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        return None if cls.may_fit(tool) else "it acts on reads that list rows"

    def suits(self, item: Item) -> bool:
        return True

    def targets(self, shown: Shown, backend: Backend) -> list[Item]:
        """The reply's own lists of rows; others only where it has none, or one is named."""
        items = list(filter(self.suits, shown.items()))
        if self.field:
            return self.preferred([item for item in items if self.names(item.path)], backend)
        if (lists := shown.tool.lists) and not shown.tool.shows:
            items = [item for item in items if item.path in lists]
        return self.preferred(items, backend)


class PartialResult(ListFault, frozen=True, kw_only=True, tag="partial_result"):
    """A list lacks a row. Its total, if it has one, stays true.

    Unless `tool` is given, it acts only on pages that have a total.
    """

    last: Annotated[bool, about("Whether the page also claims to be the last.")] = False

    def targets(self, shown: Shown, backend: Backend) -> list[Item]:
        is_counted = shown.tool.paging and shown.tool.paging.total
        return super().targets(shown, backend) if is_counted or self.tool or self.field else []

    def edit(self, shown: Shown, target: Item, backend: Backend) -> Json:
        del target.holder[target.at]
        paging = shown.tool.paging
        return paging.as_last(shown.value()) if self.last and paging else shown.value()


class TruncatedList(ListFault, frozen=True, kw_only=True, tag="truncated_list"):
    """A list loses its last rows, and the reply has no total and no next page to show it."""

    keep: Annotated[
        Annotated[int, Meta(ge=0)] | None, about("How many rows are kept; never all.")
    ] = None

    def edit(self, shown: Shown, target: Item, backend: Backend) -> Json:
        held = target.holder
        keep = backend.rng.randrange(len(held)) if self.keep is None else self.keep
        places = list(held) if isinstance(held, dict) else range(len(held))
        for at in reversed(places[min(keep, len(held) - 1) :]):
            del held[at]
        if (paging := shown.tool.paging) is None or target.path != paging.items:
            return shown.value()
        return paths.without(paging.as_last(shown.value()), paging.total or "")


class DuplicateRows(ListFault, frozen=True, kw_only=True, tag="duplicate_rows"):
    """A row is listed twice. The total counts it once."""

    def suits(self, item: Item) -> bool:
        return isinstance(item.holder, list)

    def edit(self, shown: Shown, target: Item, backend: Backend) -> Json:
        rows = target.holder
        rows.insert(backend.rng.randint(0, len(rows)), copied(rows[target.at]))
        return shown.value()


class ReorderedRows(ListFault, frozen=True, kw_only=True, tag="reordered_rows"):
    """The rows come in another order."""

    damages: ClassVar[bool] = False

    def suits(self, item: Item) -> bool:
        return isinstance(item.holder, list) and len(item.holder) > 1

    def edit(self, shown: Shown, target: Item, backend: Backend) -> Json:
        rows = target.holder
        before = list(rows)
        backend.rng.shuffle(rows)
        if rows == before:
            rows.reverse()
        return shown.value()
