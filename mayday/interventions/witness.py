"""How a write shows in a read: as a row that was not there before it, or as a field that it set."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from mayday.core import paths
from mayday.core.calls import Call, Json
from mayday.core.canonical import canonical
from mayday.core.secrets import REMOVED
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.interventions.base import Flow
from mayday.interventions.intents import Intent, RowsBefore
from mayday.interventions.lookups import ITSELF, Lookup, bag, field_of
from mayday.interventions.reader import Reader

Seen = Literal["landed", "absent", "unfinished", "unclear", "unseen"]
"""`unfinished`: its row is there, cut short or with a status that proves nothing. `unclear`: a new
row may be its own or another's. `unseen`: no look can tell, for want of a baseline or a read."""


@dataclass(frozen=True)
class Sighting:
    seen: Seen
    row: Json = None
    row_id: str = ""
    is_contested: bool = False
    """Someone else has dealt with its subject, so it is never sent again."""
    read_failed: bool = False


UNSEEN = Sighting("unseen")


@dataclass(frozen=True)
class Witness:
    lookup: Lookup
    write: Tool
    read: Tool
    reader: Reader
    beside: Sequence[tuple[Lookup, Tool]] = ()
    """For a decision: the writes that the same reply shows, where another's work can be told."""

    @property
    def carries_key(self) -> bool:
        """Whether a row shows the key that it was written under, and so needs no baseline."""
        return self.write.idempotency in self.lookup.same.values()

    def baseline(self, call: Call, free: bool = False) -> Flow[RowsBefore | None]:
        """From one read at most. With `free`, only from what has just been read anyway."""
        if (asked := self.call_for(call)) is None:
            return None
        known = self.reader.recalled(asked)
        reply, more = (
            (known, False) if known or free else (yield from self.reader.first_page(asked))
        )
        if reply is None or (reply.error and reply.code != "not_found"):
            return None
        rows = [] if reply.error else self.lookup.listed(reply.value)
        if self.lookup.updates:
            record = self._record(rows, call)
            return RowsBefore(
                fields=record and {f: field_of(record, f) for f in self._wanted(call)}
            )
        near = tuple((self._id(row), self._is_of(row, call)) for row in self._near(rows, call))
        digest = content_hash(rows)[:12] if any(alike and not id_ for id_, alike in near) else ""
        last = self._id(rows[-1]) if more and rows else ""
        return RowsBefore(near, size=len(rows), digest=digest, partial=more, last=last)

    def look(self, intent: Intent, others: Sequence[Intent], once: bool = False) -> Flow[Sighting]:
        """`others` are the intents at the same place. With `once`, one reading is believed."""
        call = Call(intent.tool, intent.args)
        lookup = self.lookup
        sought = (lookup.subject, *lookup.same.values(), *lookup.sets.values())
        if (asked := self.call_for(call)) is None or any(_is_secret(call.at(p)) for p in sought):
            return UNSEEN
        known = self.reader.of_this_turn(asked) if once else None
        pages = self.reader.further_pages
        reply = known or (yield from self.reader.anew(asked, twice=not once))
        if reply.error and reply.code != "not_found":
            return Sighting("unseen", read_failed=True)
        rows = [] if reply.error else self.lookup.listed(reply.value)
        if self.lookup.updates:
            return self._updated(intent, self._record(rows, call))
        others = [one for one in others if one.id != intent.id]
        made = self._made(intent, rows, others, in_pages=self.reader.further_pages > pages)
        if reply.error or not self._shows_others_work(reply.value):
            return made
        if made.seen == "absent":
            return Sighting("absent", is_contested=True)
        is_ours = intent.row or self.carries_key or self.write.hands_off
        alike = [row for row in rows if self._is_of(row, call) and lookup.is_settled(row)]
        return made if is_ours or len(alike) != 1 else Sighting("unclear", is_contested=True)

    def row_in(self, reply: Json, call: Call) -> str:
        """The id of the row that a write has made, where its reply gives one."""
        spec = self.lookup.spec(self.read)
        if self.lookup.updates or not (spec and spec.key):
            return ""
        kinds = {one.of for one in self.write.record.leaves.values() if one.type == "id"}
        if not (self.lookup.answers_with_id or spec.by_path[spec.key].of in kinds):
            return ""
        given = {str(value) for _, value in paths.leaves(call.args)}
        names = ("", spec.key, paths.last_name(spec.key))
        ids = (value for path, value in paths.leaves(reply) if path in names)
        return next((str(canonical(i)) for i in ids if i and str(i) not in given), "")

    def call_for(self, call: Call) -> Call | None:
        subjects = self.lookup.subjects(call)
        if self.lookup.by and not subjects:
            return None
        return self.lookup.call_for(self.read, next(iter(subjects), None))

    def _id(self, row: Json) -> str:
        spec = self.lookup.spec(self.read)
        given = spec.id_of(row) if spec and isinstance(row, dict) else None
        # An id that the write itself is given, such as its order's, does not tell rows apart.
        return "" if given is None or (spec and spec.key in self.lookup.same) else canonical(given)

    def _is_of(self, row: Json, call: Call) -> bool:
        return self.lookup.is_of(row, call, self.write)

    def _shows_others_work(self, reply: Json) -> bool:
        return any(one.is_foreign(row, by) for one, by in self.beside for row in one.shown(reply))

    def _is_begun(self, row: Json, call: Call) -> bool:
        """Whether it is the subject's row, cut short before all of the write's ids were in it."""
        lookup = self.lookup
        pairs = ((field_of(row, name), call.at(given)) for name, given in lookup.same.items())
        is_part = all(set(bag(shown)) <= set(bag(given)) for shown, given in pairs)
        return is_part and not (lookup.among_others or lookup.is_settled(row))

    def _near(self, rows: Iterable[Json], call: Call) -> list[Json]:
        """The rows on the same records. One of them may be ours though it differs, as by a fee."""
        return [row for row in rows if self.lookup.is_of(row, call, self.write, loosely=True)]

    def _made(
        self, intent: Intent, rows: list[Json], others: list[Intent], in_pages: bool
    ) -> Sighting:
        call, baseline = Call(intent.tool, intent.args), intent.baseline
        near = self._near(rows, call)
        if own := next((row for row in near if intent.row and self._id(row) == intent.row), None):
            return self._found(own)
        if intent.row and intent.fate == "landed" and self.lookup.answers_with_id:
            return Sighting("absent")
        if not near and baseline and not baseline.size:
            for row in (row for row in rows if self._is_begun(row, call)):
                return self._found(row)
        taken = {other.row for other in others} - {""}
        near = [row for row in near if self._id(row) not in taken]
        alike = [row for row in near if self._is_of(row, call)]
        if self.carries_key and intent.key:
            return self._found(alike[0]) if alike else Sighting("absent")
        if baseline is None or (baseline.partial and not self._is_covered(near, rows, baseline)):
            # A success that was reported needs only some row like it to be believed.
            # A damaged reply would be filled in from that row, which may be an old one.
            reported = alike and intent.fate == "landed" and type(intent.reply) is dict
            return self._found(alike[-1]) if reported else UNSEEN if near else Sighting("absent")
        before = [(id_, is_alike) for id_, is_alike in baseline.rows if id_ not in taken]
        new = self._new(near, before, call)
        if not new:
            # In a list that shows only the latest rows, ours may have pushed an equal one out.
            moved = baseline.digest not in ("", content_hash(rows)[:12])
            return Sighting("unclear" if moved and len(rows) <= baseline.size else "absent")
        ours = [row for row in new if self._is_of(row, call)]
        rivals = [one for one in others if one.rows_unaccounted_for and self._vies(one, call)]
        earlier = sum(is_alike for _, is_alike in before)
        claimed = self._claims(intent, rivals, earlier)
        if in_pages and (earlier or claimed) and not all(map(self._id, ours)):
            # A list that grows while it is paged shows a row twice, and only an id would tell.
            return Sighting("unclear")
        if len(ours) > claimed:
            unfinished = [row for row in ours if not self.lookup.is_settled(row)]
            return self._found((unfinished or ours)[-1], certain=len(ours) == 1)
        theirs = [Call(one.tool, one.args) for one in rivals]
        explained = not ours and all(any(self._is_of(row, c) for c in theirs) for row in new)
        return Sighting("absent" if explained else "unclear")

    def _found(self, row: Json, certain: bool = True) -> Sighting:
        seen: Seen = "landed" if self.lookup.is_settled(row) else "unfinished"
        return Sighting(seen, row, self._id(row) if certain else "")

    def _is_covered(self, near: list[Json], rows: list[Json], baseline: RowsBefore) -> bool:
        """Of a long list only the first page is known, so only rows within that can be new."""
        ids = [self._id(row) for row in rows]
        if not baseline.last or baseline.last not in ids:
            return not near
        return {self._id(row) for row in near} <= set(ids[: ids.index(baseline.last) + 1])

    def _new(self, near: list[Json], before: list[tuple[str, bool]], call: Call) -> list[Json]:
        """Rows with no id may be equal, so each earlier one accounts for one."""
        left = Counter(id_ or is_alike for id_, is_alike in before)
        new = []
        for row in near:
            mark = self._id(row) or self._is_of(row, call)
            left[mark] -= 1
            new += [row] * (left[mark] < 0)
        return new

    def _claims(self, intent: Intent, rivals: list[Intent], in_baseline: int) -> int:
        """How many of the new rows other equal intents may have made. They claim theirs first.

        An earlier one may not have shown yet when the baseline was read.
        """
        earlier = later = 0
        call = Call(intent.tool, intent.args)
        for other in sorted(rivals, key=lambda one: one.first_sent):
            theirs = Call(other.tool, other.args)
            if not self._shows_alike(call, theirs):
                continue
            if max(other.first_sent, other.changed * other.in_doubt) > intent.first_sent:
                later += other.rows_unaccounted_for
            else:
                whole = other.baseline if other.baseline and not other.baseline.partial else None
                seen = sum(alike for _, alike in whole.rows) if whole else None
                earlier = max(earlier, in_baseline if seen is None else seen)
                earlier += other.rows_unaccounted_for
        return later + max(earlier - in_baseline, 0)

    def _vies(self, other: Intent, call: Call) -> bool:
        """The rows of another tool can be compared only if it takes the same arguments."""
        given = (path for path in self.lookup.same.values() if call.at(path) is not None)
        theirs = Call(other.tool, other.args)
        return other.tool == call.tool or all(theirs.at(path) is not None for path in given)

    def _shows_alike(self, one: Call, other: Call) -> bool:
        given = ((one.at(path), other.at(path)) for path in self.lookup.same.values())
        return all(None in (a, b) or _is_secret(b) or bag(a) == bag(b) for a, b in given)

    def _record(self, rows: list[Json], call: Call) -> Json:
        """The record that the write updates."""
        if self.lookup.rows == ITSELF:
            return next(iter(rows), None)
        return next((row for row in rows if self._is_of(row, call)), None)

    def _wanted(self, call: Call) -> dict[str, Json]:
        sets = ((name, call.at(argument)) for name, argument in self.lookup.sets.items())
        return {**self.lookup.leaves, **{name: value for name, value in sets if value is not None}}

    def _updated(self, intent: Intent, record: Json) -> Sighting:
        wanted = self._wanted(Call(intent.tool, intent.args))
        before = intent.baseline.fields if intent.baseline else None
        if record is None or not wanted:
            return UNSEEN
        now = {name: field_of(record, name) for name in wanted}
        if _agree(now, wanted):
            # Fields that stood so before cannot show whether a write with other effects landed.
            shows = intent.fate == "landed" or (before is not None and not _agree(before, wanted))
            return Sighting("landed" if shows else "unseen", record)
        if _hold_the_same_items(now, wanted):
            # A server may sort a list. Only new items can then show that the write has landed.
            is_new = before is not None and not _hold_the_same_items(before, wanted)
            return Sighting("landed", record) if is_new else UNSEEN
        return (
            UNSEEN if before is None else Sighting("absent" if _agree(now, before) else "unclear")
        )


def _is_secret(value: Json) -> bool:
    """The ledger has taken it out, so no row can be told by it."""
    return REMOVED in str(value)


def _agree(one: dict[str, Json], other: dict[str, Json]) -> bool:
    return all(canonical(one.get(name)) == canonical(value) for name, value in other.items())


def _hold_the_same_items(one: dict[str, Json], other: dict[str, Json]) -> bool:
    return all(bag(one.get(name)) == bag(value) for name, value in other.items())
