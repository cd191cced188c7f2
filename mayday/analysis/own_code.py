"""Says each guard as a change to the agent's own code, for those who would deploy no wrapper."""

from collections.abc import Iterable, Iterator, Mapping

from mayday.core.calls import LATE_WRITE_SECONDS
from mayday.core.tools import Tool
from mayday.interventions import reads, writes
from mayday.interventions.advice import Advice
from mayday.interventions.base import ATTEMPTS, listing
from mayday.interventions.desk import workflow
from mayday.interventions.lookups import Lookups
from mayday.interventions.rules.policy import Require, Route
from mayday.interventions.version import Operator, Version


def in_own_code(
    guards: Iterable[Operator],
    tools: Mapping[str, Tool],
    lookups: Lookups,
    unseen: Mapping[str, str] | None = None,
) -> list[str]:
    """Tools that need the same change share a sentence.

    `unseen` says, by tool, why a look of the usual length is known to miss its write.
    """
    alike: dict[str, list[str]] = {}
    for one in Version().adding(guards).atoms():
        if tool := tools.get(one.tools[0]):
            for change in _changes(one, tool, lookups, (unseen or {}).get(tool.name, "")):
                alike.setdefault(change, []).append(tool.name)
    return [f"Where it calls {listing(names)}: {change}." for change, names in alike.items()]


def look_for(tool: Tool, lookups: Lookups) -> str:
    """How to see whether a write has landed, as an order."""
    if (lookup := lookups.get(tool.name)) is None:
        return "read back what it writes"
    by = f" for the same {lookup.subject}" if lookup.by and lookup.subject else ""
    return f"call {lookup.read}{by} and look for the write"


def look_seconds(tool: Tool) -> float:
    late = LATE_WRITE_SECONDS if tool.late_write is None else tool.late_write
    return late + (tool.read_lag or 0)


def _changes(one: Operator, tool: Tool, lookups: Lookups, unseen: str) -> Iterator[str]:
    if isinstance(one, reads.OnRead):
        yield _on_read(one, tool)
    elif isinstance(one, writes.Safeguard):
        yield from _safeguard(one, tool, lookups, unseen)
    elif isinstance(one, Require):
        yield from _rule(one, tool)
    elif isinstance(one, Advice):
        yield f"tell the model this. {one.words().rstrip('.')}"
    else:
        yield _workflow(one, tool, lookups)


def _on_read(one: reads.OnRead, tool: Tool) -> str:
    paging = tool.paging
    match one:
        case reads.RetryRead():
            return f"after an error, wait as long as it asks and try again, up to {ATTEMPTS} times"
        case reads.Reread():
            signs = ["a field is missing or null", "the reply is empty or cut"]
            signs += [f"its {tool.observed_at} is old"] if tool.observed_at else []
            signs += [f"it has fewer rows than {paging.total}"] if paging and paging.total else []
            return f"read again if {', or '.join(signs)}, and decide nothing on such a reply"
        case reads.ReadTwice():
            return "before you act on a reply, read until two replies agree"
        case reads.DropDuplicates():
            keys = dict.fromkeys(rows.key for rows in tool.lists.values() if rows.key)
            return f"keep one row for each {' and '.join(keys) or 'id'}"
        case reads.ReadAllPages():
            by = f", by passing {paging.cursor}," if paging else ""
            return f"read every page{by} before you decide"
        case reads.Hide():
            usable = (f"{name} is {reads.spelled(values)}" for name, values in one.unless.items())
            return f"use only the rows where {' and '.join(usable)}"
    return _as_described(one)


def _safeguard(one: writes.Safeguard, tool: Tool, lookups: Lookups, unseen: str) -> Iterator[str]:
    look = look_for(tool, lookups)
    match one:
        case writes.StableKey():
            yield (
                f"pass as {tool.idempotency} a hash of the job's id and the other arguments, so "
                "that a retry or a restart sends the same key. Never make a new one for a retry"
            )
        case writes.LookBeforeRetry() if unseen:
            yield (
                f"after a timeout, a 5xx or a restart, {look}. If it does not show, do not send it "
                "again: report it as in doubt, for a person to settle. A look of "
                f"{look_seconds(tool):g} s is not enough, since {unseen}"
            )
        case writes.LookBeforeRetry():
            yield (
                f"after a timeout, a 5xx or a restart, {look} for {look_seconds(tool):g} s. "
                "Send it again only if it has not shown by then"
            )
        case writes.HoldRepeats():
            yield (
                "save a note before you send it. If its outcome is then unknown, do not send it "
                "again, even after a restart: report it as in doubt, for a person to settle"
            )
        case writes.RetryWrite():
            yield (
                "if it is turned away, as by a rate limit, wait as long as the error asks and "
                f"send the same request, up to {ATTEMPTS} times. A timeout or a 5xx is no such "
                "case, since the write may have been saved"
            )
    if getattr(one, "confirm", False):
        again = "send it again under its key" if tool.idempotency else "report it as in doubt"
        yield f"after a reported success, {look}. If it is not there, {again}"


def _rule(one: Require, tool: Tool) -> Iterator[str]:
    sources = list(dict.fromkeys(source.read for source in one.sources_read(tool).values()))
    fresh = f"read {listing(sources)} afresh, and " if sources else ""
    for order, some in (("do not send it", one.conditions), ("ask a person", one.hold)):
        if some:
            needs = "; ".join(condition.describe() for condition in some)
            yield f"{fresh}{order} unless all of this holds: {needs}"
    if one.asked and tool.precondition:
        yield with_precondition(tool)


def with_precondition(tool: Tool) -> str:
    return (
        f"pass as {tool.precondition} the time of the reads that you decided on, and after a "
        "conflict read and decide again"
    )


def _workflow(one: Operator, tool: Tool, lookups: Lookups) -> str:
    match one:
        case workflow.Once():
            return f"first {look_for(tool, lookups)}. Skip a subject that is already dealt with"
        case workflow.FollowUp():
            return (
                "make this call after each decision, with the outcome that is on record, and at "
                "the end try again those that failed"
            )
        case workflow.CheckFinish():
            return (
                "at the end, also after an error, make this call for each subject that has no "
                "record. Then build the report from what the books show, and list what could not "
                "be written"
            )
        case Route():
            cases = "; ".join(f"{case.outcome} if {case.when.describe()}" for case in one.cases)
            return f"give the outcome {cases}"
    return _as_described(one)


def _as_described(one: Operator | reads.OnRead) -> str:
    told = " ".join(one.describe().split()).rstrip(".")
    return told[0].lower() + told[1:]
