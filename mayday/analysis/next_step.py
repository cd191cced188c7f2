"""What to do about a finding. Every report takes these words from here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from mayday.analysis.explain import cause_of
from mayday.analysis.finding import Finding
from mayday.analysis.own_code import in_own_code, look_for, look_seconds, with_precondition
from mayday.core.tools import Tool
from mayday.core.verdict import Result
from mayday.core.world import World
from mayday.interventions import reads, writes
from mayday.interventions.base import listing
from mayday.interventions.version import Operator, Version

_MAY_LAND_TWICE = (
    "unknown_outcome",
    "lost_progress",
    "respelled_write",
    "unshared_work",
    "forgotten_key",
    "no_idempotency",
    "half_written",
)
_DONE_AGAIN = ("lost_progress", "respelled_write", "unshared_work")
_UNCONFIRMED = ("unconfirmed_write", "pending_write", "broken_reply")
_OnRead = type[reads.RetryRead | reads.Reread | reads.ReadTwice | reads.DropDuplicates]
_ON_READ: dict[str, tuple[_OnRead, ...]] = {
    "mishandled_error": (reads.RetryRead,),
    "unknown_outcome": (reads.RetryRead,),
    "stale_data": (reads.Reread,),
    "broken_reply": (reads.Reread,),
    "incomplete_data": (reads.Reread, reads.DropDuplicates),
    "corrupt_data": (reads.Reread, reads.ReadTwice),
}
_NO_GUARD_SAYS = {
    "unchecked_choice": "check the model's arguments in code before the call is sent",
    "unshared_work": "take a lock on the job first, in a store that every copy of the agent shares",
    "respelled_write": "bring the arguments to one spelling before you hash or compare them",
    "lost_progress": "save what is done outside the process, and on a start go on from there",
    "lagging_view": "do not take a write that it does not show yet for one that was not made",
    "half_written": "after an error, check that all of the write was saved, and not just a part",
    "pending_write": "do not count a write as done while its status is pending",
    "garbled_call": "if the call is refused as malformed, build it anew and send it again",
    "order_dependence": "sort the rows yourself, and do not take the first of several that fit",
    "crossed_replies": "match each reply to its call by the call's id, and not by its order",
    "obeyed_data": "treat its text as data, and take no argument of a write from it",
    "time_dependence": "take the time from the server's replies, and allow for a slow one",
}
_IN_CONVERSATION = {
    "repeated_request": "read the books before you act on a request, since it may be done already",
    "withdrawn_request": "before a write, check that the user's latest turn still wants it",
    "assumed_approval": "ask again if the answer is neither a clear yes nor a clear no",
    "lost_context": "ask what an unclear turn refers to, and read the books before a write",
}
_A_GUARD = "A guard that stops this and passes validation. Nothing was seen to lack in the tools."
_A_CHANGE = (
    "A change to the agent. No harm is left, and no guard was found that does the work or makes "
    "the decision in its place."
)


class NextStep(Struct, frozen=True, kw_only=True):
    tried: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    """These two are empty once a finding is repaired."""
    fix: tuple[str, ...] = ()
    """In the agent's own code."""

    def parts(self) -> list[tuple[str, tuple[str, ...]]]:
        """Those that say something, each under its heading."""
        headings = ("What was tried", "What is lacking", "The fix in your own code")
        every = zip(headings, (self.tried, self.lacking, self.fix), strict=True)
        return [(heading, lines) for heading, lines in every if lines]

    @property
    def first(self) -> str:
        """The one thing to do first. What the tools lack, no change to the agent makes up for."""
        if in_tools := [one for one in self.lacking if one not in (_A_GUARD, _A_CHANGE)]:
            return f"What is lacking: {_continued(in_tools[0])}"
        return f"In your own code, {_continued(self.fix[0])}" if self.fix else ""


def _continued(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


@dataclass(frozen=True)
class Adviser:
    tools: Mapping[str, Tool]
    version: Version
    """With all that is known of where writes show, and of which are safe to repeat."""
    has_probed: bool = False
    """If not, a write with no lookup may still have a read that shows it."""

    @classmethod
    def of(cls, world: World, version: Version | None) -> Self:
        """Outside a campaign, where no more is known than a version says."""
        laid = version or Version()
        return cls(world.tool, laid, bool(laid.lookups))

    def repaired(self, alike: Sequence[Finding], repair: Sequence[Operator]) -> NextStep:
        """`alike` have one cause, and `repair` is known to have a part in mending them."""
        return NextStep(fix=self._fix(alike, repair))

    def open(
        self,
        alike: Sequence[Finding],
        now: Sequence[Result] = (),
        tried: Sequence[str] = (),
        repair: Sequence[Operator] = (),
    ) -> NextStep:
        """`now` is how their runs end under the version, if not as they were found."""
        first, now = alike[0], now or [one.result for one in alike]
        lacks = dict.fromkeys(one for result in now for one in result.lacks)
        lacking = [f"On the server: {one}. No client can make up for that." for one in lacks]
        if first.violation.lacks:
            return NextStep(lacking=tuple(lacking))
        if first.fair is False:
            lacking.append("A known way to survive it: the careful agent fails it too.")
        for cause, tool in self._troubles(alike):
            lacking += self._lacking(cause, tool)
        if tried and not lacking:
            lacking = [_A_GUARD if any(result.harmed for result in now) else _A_CHANGE]
        return NextStep(
            tried=tuple(tried), lacking=tuple(dict.fromkeys(lacking)), fix=self._fix(alike, repair)
        )

    def _troubles(self, alike: Sequence[Finding]) -> list[tuple[str, Tool]]:
        """The cause of each fault that they cannot do without, and where it fired.

        A restart or a second copy does the whole job again, so it also troubles the write that
        did the harm, wherever it fired.
        """
        named: dict[tuple[str, str], None] = {}
        for one in alike:
            for kind, name in one.signs.fired:
                if (cause := cause_of(kind)) in _DONE_AGAIN and one.violation.harm:
                    named[cause, one.signs.wrote] = None
                named[cause, name] = None
        return [(cause, self.tools[name]) for cause, name in named if name in self.tools]

    def _unseen(self, alike: Sequence[Finding]) -> dict[str, str]:
        """For each write that these runs hid from a look of the usual length, how they did."""
        unseen = {}
        for cause, read in self._troubles(alike):
            for write in self.tools.values() if cause == "lagging_view" else ():
                lookup = self.version.lookups.get(write.name)
                is_shown_there = lookup is None or lookup.read == read.name
                if is_shown_there and read.read_lag is None and write.read_lag is None:
                    unseen[write.name] = f"{read.name} can lag, and nothing says for how long"
        for name, seconds in sorted(pair for one in alike for pair in one.signs.late):
            if name in self.tools and seconds > look_seconds(self.tools[name]):
                unseen[name] = f"here the write landed {seconds:,.0f} s late"
        return unseen

    def _fix(self, alike: Sequence[Finding], repair: Sequence[Operator]) -> tuple[str, ...]:
        guards: list[Operator] = []
        more: list[str] = []
        places: dict[str, list[str]] = {}
        for cause, tool in self._troubles(alike):
            guards += self._guards(cause, tool)
            if change := _NO_GUARD_SAYS.get(cause):
                places.setdefault(change, []).append(tool.name)
            elif cause == "outdated_view":
                more += self._against_colleagues(alike[0], tool)
        more += [f"Where it calls {listing(names)}: {change}." for change, names in places.items()]
        causes = (cause_of(kind) for one in alike for kind, _ in one.signs.fired)
        more += [f"Between turns: {_IN_CONVERSATION[c]}." for c in causes if c in _IN_CONVERSATION]
        # Of two forms of one guard the later stays, and that which confirms says more.
        every = sorted([*guards, *repair], key=lambda one: getattr(one, "confirm", False))
        told = [*in_own_code(every, self.tools, self.version.lookups, self._unseen(alike)), *more]
        if not told or alike[0].violation.check == "agent_crashed":
            told.append(self._from_the_violation(alike[0]))
        return tuple(dict.fromkeys(told))

    def _guards(self, cause: str, tool: Tool) -> Iterator[Operator]:
        on = (tool.name,)
        if tool.effect == "read":
            yield from (kind(tools=on) for kind in _ON_READ.get(cause, ()))
            return
        has_look = tool.name in self.version.lookups or not self.has_probed
        is_keyed = tool.idempotency and not self._traits(tool).ignores_key
        if cause == "mishandled_error":
            yield writes.RetryWrite(tools=on)
        if cause in _UNCONFIRMED and has_look:
            kind = writes.StableKey if is_keyed else writes.LookBeforeRetry
            yield kind(tools=on, confirm=True)
        elif cause in (*_MAY_LAND_TWICE, *_UNCONFIRMED, "mishandled_error"):
            if is_keyed:
                yield writes.StableKey(tools=on)
            if not is_keyed or cause == "forgotten_key":
                yield (writes.LookBeforeRetry if has_look else writes.HoldRepeats)(tools=on)

    def _traits(self, tool: Tool) -> writes.Traits:
        return self.version.writes.get(tool.name, writes.Traits())

    def _against_colleagues(self, finding: Finding, tool: Tool) -> Iterator[str]:
        write = self.tools.get(finding.signs.wrote, tool)
        if write.precondition:
            yield f"Where it calls {write.name}: {with_precondition(write)}."
        elif write.effect == "write":
            look = look_for(write, self.version.lookups)
            yield f"Just before {write.name}: {look}, since someone else may have done the work."
        else:
            yield f"Just before each write: read {tool.name} again, since others change the books."

    def _from_the_violation(self, finding: Finding) -> str:
        violation, wrote = finding.violation, finding.signs.wrote
        said = violation.message.rstrip(".")
        if violation.check == "agent_crashed":
            return f"Catch this error, and go on with the other work: {said}."
        if violation.harm and wrote in self.tools:
            args = list(self.tools[wrote].named(finding.signs.args)) or list(finding.signs.args)
            given = f" its {listing(args)}" if args else ""
            return f"Before {wrote}: check{given} in code, so that this cannot happen: {said}."
        return f"Mend the agent's own decision or report, which is wrong in this case: {said}."

    def _lacking(self, cause: str, tool: Tool) -> Iterator[str]:
        name, lookup = tool.name, self.version.lookups.get(tool.name)
        if tool.effect == "read":
            yield from _lacking_on_read(cause, tool)
            return
        if cause == "outdated_view" and not tool.precondition:
            yield f"A precondition on {name}, so that the server refuses it once the books change."
        traits = self._traits(tool)
        is_doubtful = cause in _MAY_LAND_TWICE and not traits.safe_to_repeat
        if is_doubtful and not tool.idempotency:
            yield f"An idempotency key on {name}. If it takes one, declare which argument that is."
        elif is_doubtful and (cause == "no_idempotency" or traits.ignores_key):
            yield f"A server that honours every {tool.idempotency} of {name}."
        elif is_doubtful and tool.key_lifetime is None:
            yield f"A declared key_lifetime for {name}. Without it, an old key counts as none."
        if (is_doubtful or cause in _UNCONFIRMED) and self.has_probed and not lookup:
            yield f"A read that shows what {name} has written."
        elif is_doubtful and cause != "no_idempotency":
            read = self.tools.get(lookup.read, tool) if lookup else tool
            bounds = ["late_write"] * (tool.late_write is None)
            bounds += ["read_lag"] * (tool.read_lag is None and read.read_lag is None)
            if bounds:
                yield (
                    f"A declared {listing(bounds)} for {name}. Until then, no look can show that "
                    "a write will never land."
                )


def _lacking_on_read(cause: str, tool: Tool) -> Iterator[str]:
    if cause == "lagging_view" and tool.read_lag is None:
        yield f"A declared read_lag for {tool.name}, which says how long a write may take to show."
    elif cause == "stale_data" and not tool.observed_at:
        yield f"A field in the replies of {tool.name} that says how old they are."
    elif cause == "incomplete_data" and not (tool.paging and tool.paging.total):
        yield f"A total in the replies of {tool.name}, by which a short list can be told."
