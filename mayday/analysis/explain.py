"""Names a failure's root cause from experiments, with the steps that show it."""

from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from mayday.analysis.shrink import Experiment, Shrunk
from mayday.attack.parts import fault_part
from mayday.core import document
from mayday.core.bundled import bundled
from mayday.core.calls import Row
from mayday.core.errors import dotted
from mayday.core.schema import typed
from mayday.core.trace import Effect, Trace
from mayday.core.verdict import Result, Violation


class CitedStep(Struct, frozen=True):
    step: int
    text: str
    rows: tuple[str, ...] = ()


class Explanation(Struct, frozen=True, kw_only=True):
    check: str
    cause: str
    title: str
    evidence: tuple[CitedStep, ...]
    necessary: tuple[str, ...]
    """For each fault and row left, what happened when the run was made without it."""
    source: str = "experiments"
    proposals: tuple[Row, ...] = ()
    attacks: tuple[Row, ...] = ()
    """These and the proposals are a model's. They fit their schemas, and have not been tried."""


@cache
def causes() -> dict[str, Row]:
    return dict(typed(document.read(bundled("memory", "causes.yaml")).data, {}))


def explain(shrunk: Shrunk, trace: Trace, violation: Violation) -> Explanation:
    cause = _cause({aim["kind"] for aim in trace.aims if aim["fired"]}, violation)
    times = {fault.get("times") for fault in shrunk.case.attack.faults}
    if violation.check == "agent_crashed" and times == {"always"}:
        cause = "lasting_failure"
    title = causes()[cause]["title"]
    faulted = [CitedStep(e.step, what_happened(e)) for e in trace.effects() if e.faults]
    shown = max(violation.steps, default=len(trace.steps))
    evidence = [*faulted[:6], CitedStep(shown, violation.message)]
    return Explanation(
        check=violation.check,
        cause=cause,
        title=f"{title} It lacks {violation.lacks}." if violation.lacks else title,
        evidence=tuple(sorted(evidence, key=lambda item: item.step)),
        necessary=tuple(_necessary(shrunk.experiments)),
    )


def worst(result: Result) -> Violation:
    """The violation to explain: harm that was done, or else a crash, which causes the rest.

    The agent's own come before the server's.
    """
    return min(
        result.violations,
        key=lambda v: (
            bool(v.lacks),
            not (v.harm and v.act),
            v.check != "agent_crashed",
            not v.harm,
        ),
    )


def was_restarted(effect: Effect) -> bool:
    return bool({"agent_restart", "respelled_restart"} & set(effect.faults))


def what_happened(effect: Effect) -> str:
    """What the caller was told, beside what the books did."""
    told = f"was told {effect.reply.code}" if effect.reply.error else "got a reply"
    if not effect.reply.error and effect.actual and effect.damaged:
        told = "got a reply that was not the truth"
    if was_restarted(effect):
        told = "was restarted"
    own = sum(change.author == "agent" for change in effect.changes)
    others = len(effect.changes) - own
    changed = [
        f"{count} row change{'s' * (count > 1)} by {who}"
        for count, who in ((own, "this call"), (others, "a colleague"))
        if count
    ]
    books = f"; the books took {' and '.join(changed)}" if changed else ""
    return f"{' + '.join(effect.faults)} on {effect.call.tool}: the caller {told}{books}"


def cause_of(kind: str) -> str:
    """The root cause that one kind of fault points to."""
    return next((name for name, one in causes().items() if kind in one.get("faults", ())), "")


def _cause(kinds: set[str], violation: Violation) -> str:
    if violation.lacks:
        return "server_lacks"
    for name, cause in causes().items():
        if kinds.intersection(cause.get("faults", ())):
            return name
    if violation.check == "agent_crashed":
        return "crash"
    return "unchecked_rule" if violation.harm else "wrong_judgement"


def _necessary(experiments: tuple[Experiment, ...]) -> Iterator[str]:
    for experiment in experiments:
        place, part, result = experiment.removed, experiment.part, experiment.result
        name = dotted(place)
        if isinstance(part, dict):
            name = fault_part(part) if place[0] == "faults" else f"row {part.get('id', name)}"
        ending = "passes" if result.verdict == "pass" else "is inconclusive"
        if result.violations:
            ending = f"fails otherwise, with {worst(result).check}"
        yield f"without {name}, the run {ending}"
