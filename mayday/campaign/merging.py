"""Makes one finding of the failures that share a cause, and ends each in a next step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from mayday.analysis.finding import Finding
from mayday.analysis.next_step import NextStep
from mayday.campaign.repairs import Repairs
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.interventions.version import Operator
from mayday.interventions.writes import Safeguard
from mayday.repair.search import Standing, standing
from mayday.report.records import FindingRecord, Instance, status_apart

_STATUS = ("open", "made safe", "inconclusive", "repaired")
_MOST_TRIED = 5


@dataclass(frozen=True)
class State:
    """One instance under the last version."""

    finding: Finding
    now: Result
    last_run: str | None = None
    acted: Sequence[tuple[str, str]] = ()
    """The operators that stepped in, each with the tool that the agent was calling."""

    @property
    def standing(self) -> Standing:
        # A failure that did no harm in the first place is not "made safe".
        is_better = standing(self.now) > standing(self.finding.result)
        return standing(self.now) if is_better else Standing.UNSAFE

    @property
    def status(self) -> str:
        finding = self.finding
        return status_apart(finding.fair, finding.violation.lacks) or _STATUS[self.standing]


def by_cause(states: Sequence[State], repairs: Repairs, folder: Path) -> list[FindingRecord]:
    """A cause stands as its worst instance does, so it is open for as long as any of them is."""
    causes: dict[object, list[State]] = {}
    for state in states:
        causes.setdefault(state.finding.cause, []).append(state)
    return [
        _record(sorted(alike, key=lambda one: (one.standing, not one.now.harmed)), repairs, folder)
        for alike in causes.values()
    ]


def stepped_in(trace: Trace) -> list[tuple[str, str]]:
    """Those that changed a call, or made one of their own in a step after its fault."""
    found = set()
    for step in trace.steps:
        after = list(dropwhile(lambda effect: not effect.faults, step.effects))[1:]
        names = {*(note.by for note in step.notes), *(effect.origin for effect in after)}
        found |= {(name, step.asked.tool) for name in names - {"agent", "world"}}
    return sorted(found)


def _record(alike: Sequence[State], repairs: Repairs, folder: Path) -> FindingRecord:
    worst, finding = alike[0], alike[0].finding
    instances = [
        Instance(
            name=one.finding.name,
            status=one.status,
            run=one.finding.run.id,
            regression=str(folder / f"{one.finding.name}.yaml"),
        )
        for one in alike
    ]
    return FindingRecord(
        name=finding.name,
        check=finding.violation.check,
        harm=finding.violation.harm,
        severity=finding.case.attack.severity,
        at_risk=finding.violation.at_risk,
        explanation=finding.explanation,
        fair=finding.fair,
        status=worst.status,
        lacks=finding.violation.lacks,
        run=finding.run.id,
        regression=instances[0].regression,
        last_run=worst.last_run,
        acted=sorted({name for name, _ in worst.acted}),
        instances=instances,
        next_step=_next_step(alike, repairs),
    )


def _next_step(alike: Sequence[State], repairs: Repairs) -> NextStep:
    still = [one for one in alike if one.status != "repaired"]
    helped = [one for one in still or alike if one.standing]
    repair = [guard for one in helped for guard in _repair(one, repairs)]
    if not still:
        return repairs.adviser.repaired([one.finding for one in alike], repair)
    findings, now = [one.finding for one in still], [one.now for one in still]
    tried = list(dict.fromkeys(_tried(still, repairs))) if findings[0].fair is not False else []
    if (more := len(tried) - _MOST_TRIED) > 1:
        tried[_MOST_TRIED:] = [f"And {more} more, which the full report lists."]
    return repairs.adviser.open(findings, now, tried, repair)


def _repair(state: State, repairs: Repairs) -> Iterator[Operator]:
    """What was accepted for it, or else what stepped in, as far as the version still holds it."""
    own = {(one.slot, one.tools) for one in repairs.called_for.get(state.finding.name, ())}
    names = {name for name, _ in state.acted}
    for one in repairs.version.atoms():
        # What the desk's guards do at the end is noted on `finish`, and not on their own tool.
        anywhere = one.kind == "workflow guard" and not hasattr(one, "check")
        acted = one.name in names if anywhere else (one.name, one.tools[0]) in state.acted
        # A retry is safe only together with the key or the look that the evidence calls for.
        if (one.slot, one.tools) in own if own else acted and not isinstance(one, Safeguard):
            yield one


def _tried(still: Sequence[State], repairs: Repairs) -> Iterator[str]:
    names = {one.finding.name for one in still}
    if left := next((v for v in still[0].now.violations if not v.lacks), None):
        yield f"Under {repairs.path.stem} it fails {left.check}: {left.message.rstrip('.')}."
    attempts = [one for one in (*repairs.accepted, *repairs.rejected) if one.finding in names]
    vain = [repairs.in_vain[name] for name in sorted(names & repairs.in_vain.keys())]
    is_rehearsed = names <= repairs.only_rehearsed
    if is_rehearsed:
        yield "Repairs were searched for on the stand-in alone; --no-rehearse uses the real agent."
    elif guards := sorted({name for some in vain for name in some}):
        yield f"These guards did not help, even all together: {', '.join(guards)}."
    elif vain:
        yield "Every guard that fits this run is in the version already."
    for one in attempts:
        ending = "accepted, and not enough" if one.version else f"rejected, since {one.reason}"
        yield f"{'; '.join(one.summary)}: {ending}."
    if not (attempts or vain or is_rehearsed):
        yield "No repair was searched for before the campaign stopped. Give it more time."
