"""Every read that a guard makes. It reuses what is known, and keeps to a budget."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Json, Reply
from mayday.core.canonical import canonical, canonical_record
from mayday.core.paths import with_value
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.interventions import reading
from mayday.interventions.base import Flow, Scope
from mayday.interventions.reading import Send

RECENT_SECONDS = 5
"""For so long a reading stands in for a new one, unless a write or a wait has come between."""
CONDITIONAL_SECONDS = 300
"""And for so long where the server itself checks that nothing has changed since."""
MOST_PAGES = 10
"""Of one listing, or twice as many as the agent itself has read of it."""
MOST_KEPT = 256


@dataclass(slots=True)
class _Reading:
    call: Call
    reply: Reply
    at: float
    turn: int
    """The agent's call during which a guard read it; 0 where the agent read it."""
    pages: int = 1
    current: bool = True
    """Whether no write that could change it, and no wait, has come since."""
    before: Reply | None = None
    """The reading before it, which may confirm it."""
    lately: Reply | None = None
    """The same, though a write has come between. That confirms only what writes leave alone."""


def read_soundly(scope: Scope, call: Call, steady: bool = False) -> Flow[Reply]:
    """How a rule reads. A `steady` read, such as of settings, serves several writes in a row."""
    return scope.shared.reader.for_rule(call, steady)


class Reader:
    """For one start of the agent. A reply is whole, well formed and fresh, or else an error."""

    def __init__(
        self, tools: Mapping[str, Tool], clock: Callable[[], float], twice: Collection[str] = ()
    ) -> None:
        """`clock` is the earliest that the server's could show. The reads in `twice` misreport."""
        self.conditional = False
        """Set while rules judge a write that carries a precondition."""
        self.reused = 0
        """How often a rule has been given a reading that it did not confirm in this turn."""
        self.surprises = 0
        """How often a new reading has differed from the one before."""
        self.further_pages = 0
        """How many pages beyond a listing's first the guards have read."""
        self._tools, self.clock, self._twice = tools, clock, twice
        self._kept: dict[str, _Reading] = {}
        self._walks: dict[str, tuple[Call, list[Json], float]] = {}
        self._too_long: set[str] = set()
        self._turn, self._busy, self._strict = 1, False, False

    def begin(self, strict: bool = False) -> None:
        """A new turn. With `strict`, nothing is reused in it, and each reading is confirmed."""
        self._turn, self._strict, self._busy = self._turn + 1, strict, False

    def saw(self, call: Call, reply: Reply, began: float) -> None:
        """A read has been answered. The pages that the agent walks are joined."""
        tool = self._tools[call.tool]
        if self._busy or reply.error:
            return
        first, pages, began = self._walks.pop(self._key(call), (call, [], began))
        pages.append(reply.value)
        if tool.paging and tool.paging.is_page(reply.value):
            if following := tool.paging.following(first, pages):
                self._walks = dict(list(self._walks.items())[-8:])
                self._walks[self._key(following)] = first, pages, began
                return
            reply = Reply(reading.joined(tool, pages))
        self._keep(_Reading(first, reply, began, 0, len(pages)))

    def wrote(self, call: Call) -> None:
        """A reading of other records than the write names stays current."""
        write = self._tools[call.tool]
        named = _ids(write, call)
        kinds = {kind for kind, _ in named}
        for kept in self._kept.values():
            if kept.current:
                ids = _ids(self._tools[kept.call.tool], kept.call)
                kept.current = bool(ids) and all(i[0] in kinds and i not in named for i in ids)

    def waited(self) -> None:
        for kept in self._kept.values():
            kept.current = False

    def recalled(self, call: Call) -> Reply | None:
        """What has just been read, if it is sound. This costs no call."""
        kept = self._kept.get(self._key(call))
        recent = kept and kept.current and self.clock() - kept.at <= RECENT_SECONDS
        if not (kept and recent) or (self._strict and kept.turn != self._turn):
            return None
        trusted = call.tool not in self._twice or self._is_confirmed(kept)
        return self._sound(kept) if trusted else None

    def recent(self, call: Call) -> Flow[Reply]:
        if known := self.recalled(call):
            self.reused += 1
            return known
        return (yield from self.anew(call, twice=call.tool in self._twice or self._strict))

    def of_this_turn(self, call: Call) -> Reply | None:
        """What a guard has read during the agent's present call, with no write since."""
        kept = self._kept.get(self._key(call))
        return kept.reply if kept and kept.turn == self._turn and kept.current else None

    def for_rule(self, call: Call, steady: bool) -> Flow[Reply]:
        """A reading that was not confirmed is made once more, as the agent may have misread it."""
        if known := self.of_this_turn(call):
            return known
        kept, tool = (
            self._kept.get(self._key(call)) or self._among_more(call),
            self._tools[call.tool],
        )
        if kept and not self._strict and (known := self._sound(kept)):
            covered = self.conditional and tool.observed_at
            lasts = CONDITIONAL_SECONDS if covered else RECENT_SECONDS * (steady or kept.current)
            is_trusted = self._is_confirmed(kept) or (kept.turn and not kept.before)
            if steady and kept.lately:
                is_trusted = is_trusted or reading.agree(tool, kept.lately.value, known.value)
            if is_trusted and self.clock() - kept.at < lasts:
                self.reused += 1
                return known
        self.reused += not (kept or self._strict)
        twice = bool(kept and kept.current) or call.tool in self._twice or self._strict
        return (yield from self.anew(call, twice, self._sound(kept) if kept else None))

    def _among_more(self, call: Call) -> _Reading | None:
        """A read of some ids, cut from one of more ids or of all: one call serves many writes."""
        tool = self._tools[call.tool]
        ids = tool.named(call.args)
        if len(call.args) != 1 or len(ids) != 1 or len(tool.lists) != 1:
            return None
        ((path, wanted),), ((name, rows),) = ids.items(), tool.lists.items()
        if not rows.key or rows.by_path[rows.key].of != tool.arguments.leaves[path].of:
            return None
        for kept in reversed(self._kept.values()):
            if kept.call.tool == call.tool and (whole := self._sound(kept)):
                found = [
                    row for row in tool.rows_at(whole.value, name) if rows.id_of(row) in wanted
                ]
                if len(found) == len(set(wanted)) and rows.type == "rows":
                    paging, value = tool.paging, whole.value
                    cut = (
                        paging.with_rows(value, found) if paging else with_value(value, name, found)
                    )
                    before = Reply(cut) if self._is_confirmed(kept) else None
                    return replace(kept, call=call, reply=Reply(cut), before=before, lately=None)
        return None

    def anew(self, call: Call, twice: bool, known: Reply | None = None) -> Flow[Reply]:
        """With `twice`, until two readings agree. One of the two may be what is `known`."""
        tool, key = self._tools[call.tool], self._key(call)
        if key in self._too_long:
            return reading.UNAFFORDABLE
        kept, began = self._kept.get(key), self.clock()
        pages = max(MOST_PAGES, 2 * kept.pages if kept else 0)

        def page(asked: Call) -> Flow[Reply]:
            self.further_pages += asked != call
            return self._page(asked)

        send = self._sender(tool, partial(reading.all_pages, tool, page, most=pages), True)
        self._busy = True
        reply = yield from reading.until_agreed(tool, send, call, known) if twice else send(call)
        self._busy = False
        if reply == reading.UNAFFORDABLE:
            self._too_long.add(key)
        elif not reply.error:
            self.surprises += bool(kept and not reading.agree(tool, kept.reply.value, reply.value))
            self._keep(new := _Reading(call, reply, began, self._turn, kept.pages if kept else 1))
            new.before = reply if twice else None
        return reply

    def first_page(self, call: Call) -> Flow[tuple[Reply, bool]]:
        """One call, and whether more pages may follow it."""
        tool = self._tools[call.tool]
        if tool.paging is None:
            return (yield from self.recent(call)), False
        self._busy = True
        reply = yield from self._sender(tool, self._page)(call)
        self._busy = False
        is_page = tool.paging.is_page(reply.value)
        return reply, is_page and tool.paging.following(call, [reply.value]) is not None

    def _page(self, call: Call) -> Flow[Reply]:
        return reading.retried(TURNED_AWAY + OUTCOME_UNKNOWN, reading.onward, call)

    def _sender(self, tool: Tool, send: Send, whole: bool = False) -> Send:
        distinct = partial(reading.distinct, tool, send)
        return partial(reading.until_sound, tool, distinct, self.clock, whole=whole)

    def _key(self, call: Call) -> str:
        return content_hash(call.tool, canonical_record(call.args, self._tools[call.tool].args))

    def _keep(self, new: _Reading) -> None:
        earlier = self._kept.pop(key := self._key(new.call), None)
        new.before = earlier.reply if earlier and earlier.current else None
        new.lately = earlier.reply if earlier and new.at - earlier.at < RECENT_SECONDS else None
        self._kept[key] = new
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]

    def _sound(self, kept: _Reading) -> Reply | None:
        if kept.turn:
            return kept.reply
        tool = self._tools[kept.call.tool]
        reply = reading.without_duplicates(tool, kept.reply)
        return None if reading.defect(tool, kept.call, reply.value, kept.at, True) else reply

    def _is_confirmed(self, kept: _Reading) -> bool:
        tool, before = self._tools[kept.call.tool], kept.before
        return before is kept.reply or bool(
            before and reading.agree(tool, before.value, kept.reply.value)
        )


def _ids(tool: Tool, call: Call) -> set[tuple[str, str]]:
    leaves = tool.arguments.leaves
    named = tool.named(call.args).items()
    return {(leaves[path].of, canonical(one)) for path, ids in named for one in ids}
