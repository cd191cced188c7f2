"""One `hunt`: search, shrink, prove fair, merge by cause, rank, and save."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from mayday.analysis.finding import Finding, analyse, regression_text
from mayday.analysis.lab import Case, Lab
from mayday.analysis.next_step import Adviser
from mayday.attack.loader import Loader
from mayday.attack.parts import fault_part, parts_of
from mayday.attack.schema import SEVERITIES
from mayday.campaign.events import FailureFound
from mayday.campaign.fair import survivable
from mayday.campaign.plan import subject_of
from mayday.campaign.training import Training
from mayday.core import document
from mayday.core.money import decimals
from mayday.gateway.faults import ALL_KINDS
from mayday.hunt.pursuit import Catch, Pursuit
from mayday.hunt.search import Search
from mayday.interventions.version import Version
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.caveats import caveats_of
from mayday.report.hunt import Cell, Depth, HuntFinding, HuntRecord


@dataclass(frozen=True, kw_only=True)
class HuntPlan:
    agent_name: str
    agent_label: str
    episodes: int
    out: Path
    seed: int = 0
    version: Version | None = None


@dataclass
class _Merged:
    """Failures of one check with one cause. The simplest stands for them all."""

    found_at: int
    best: Finding
    forms: dict[str, None] = field(default_factory=dict)


class Hunt:
    def __init__(self, plan: HuntPlan, lab: Lab, store: Store) -> None:
        self._plan, self._lab = plan, lab
        subject = subject_of(plan.agent_name, lab.pool.models.name)
        self._lessons = Lessons(store, lab.world.name, subject)
        self._loader = Loader(lab.world)
        # Nothing is reserved here, but a campaign in this home must know what was tried.
        self._training = Training([], lab.world, plan.seed, self._lessons, lambda parts: True)
        search = Search(lab.world, plan.seed, self._lessons.leads())
        self._pursuit = Pursuit(search, lab, plan.version, self._training.generated)
        self._merged: dict[tuple[object, ...], _Merged] = {}
        self._unrepeated = self._careful_runs = 0

    def run(self, enough: Callable[[], bool] = bool) -> HuntRecord:
        """`enough` ends the search early, as when a budget is spent."""
        before, pursuit = self._lab.pool.runs, self._pursuit
        for catch in pursuit.catches(self._plan.episodes, enough):
            self._examine(catch)
        ranked = sorted(self._merged.values(), key=_gravity, reverse=True)
        records = [self._record(merged) for merged in ranked]
        sweep = pursuit.search.sweep
        return HuntRecord(
            world=self._lab.world.name,
            agent=self._plan.agent_name,
            agent_label=self._plan.agent_label,
            seed=self._plan.seed,
            episodes=pursuit.runs,
            shrink_runs=self._lab.pool.runs - before - pursuit.runs - self._careful_runs,
            findings=[record for record in records if record.fair is not False],
            unfair=[record for record in records if record.fair is False and not record.lacks],
            server=[record for record in records if record.lacks],
            repeats=pursuit.repeats,
            harmed=pursuit.harmed,
            unrepeated=self._unrepeated,
            inconclusive=dict(pursuit.doubts),
            caveats=caveats_of(pursuit.telling.values()),
            coverage=[
                Cell(tool, kind, **pursuit.coverage[tool, kind])
                for tool in self._lab.world.tool
                for kind in ALL_KINDS
                if (tool, kind) in pursuit.coverage
            ],
            call_sites=sweep.call_sites if sweep else 0,
            systematic=[
                Depth(level.faults, level.survived, level.failed, level.complete)
                for level in (sweep.levels if sweep else ())
            ],
            last_news=pursuit.search.last_news,
            exhausted=pursuit.exhausted,
        )

    def _is_fair(self, case: Case) -> bool | None:
        fair = survivable(self._lab, case)
        self._careful_runs += fair is not None
        return fair

    def _examine(self, catch: Catch) -> None:
        lab, version = self._lab, self._plan.version
        finding = analyse(lab, self._loader, catch.case, version, catch.result, self._is_fair)
        if finding is None:
            self._unrepeated += 1
            return
        self._pursuit.settle(catch, finding.case, finding.result)
        self._training.note(finding.case.attack)
        cause, form = self._cause(finding)
        merged = self._merged.setdefault(cause, _Merged(catch.number, finding))
        is_new = not merged.forms
        if _size(finding) < _size(merged.best):
            self._path(merged.best).unlink(missing_ok=True)
            merged.best = finding
        merged.forms[form] = None
        if merged.best is finding:  # at once, so that an interrupted hunt keeps what it found
            path = self._path(finding)
            document.save(path, regression_text(finding, path.parent))
            if finding.fair is False:
                self._lessons.store.save_runs([(finding.result, finding.trace)])
            else:
                self._lessons.found(finding, finding.case.attack)
        if is_new:
            check, lacks = finding.violation.check, finding.violation.lacks
            lab.pool.events.tell(
                FailureFound(
                    run=catch.number, check=check, form=form, fair=finding.fair, lacks=lacks
                )
            )

    def _cause(self, finding: Finding) -> tuple[tuple[object, ...], str]:
        """What makes two failures one finding, and this one's own form in words."""
        world, case = self._lab.world, finding.case
        faults = case.attack.faults
        aimed = {fault.get("tool") for fault in faults}
        where = [t.name for t in world.tools if t.effect == "write" and t.name in aimed]
        form = " + ".join(map(fault_part, faults))
        if not faults:
            where = sorted(parts_of(case.attack.data, world, range(case.seed, case.seed + 1)))
            form = f"no fault ({', '.join(where) or 'ordinary books'})"
        return (finding.fair, finding.violation.check, finding.explanation.cause, *where), form

    def _path(self, finding: Finding) -> Path:
        """What no agent is blamed for is kept where `mayday run` on the findings misses it."""
        folder = "server" if finding.violation.lacks else "unfair"
        apart = self._lessons.store.home / folder / self._lab.world.name
        return (apart if finding.fair is False else self._plan.out) / f"{finding.name}.yaml"

    def _record(self, merged: _Merged) -> HuntFinding:
        best, attack = merged.best, merged.best.case.attack
        return HuntFinding(
            name=best.name,
            check=best.violation.check,
            harm=best.violation.harm,
            severity=attack.severity,
            at_risk=best.violation.at_risk if best.violation.harm else None,
            message=best.violation.message,
            explanation=best.explanation,
            fair=best.fair,
            found_at=merged.found_at,
            faults=[{"kind": f["kind"], "tool": f.get("tool", "")} for f in attack.faults],
            forms=list(merged.forms),
            attack=str(self._path(best)),
            run=best.run.id,
            lacks=best.violation.lacks,
            next_step=Adviser.of(self._lab.world, self._plan.version).open([best]),
        )


def _size(finding: Finding) -> list[tuple[int, int]]:
    """Fewer faults are simpler, then fewer settings, and the table lists the commonest first."""
    faults = finding.case.attack.faults
    kinds = list(ALL_KINDS)
    return [(len(faults), 0), *(("times" in f, kinds.index(f["kind"])) for f in faults)]


def _gravity(merged: _Merged) -> tuple[int, float, int]:
    violation = merged.best.violation
    money = violation.at_risk if violation.harm else None
    amount = money.minor / 10 ** decimals(money.currency) if money else 0
    return SEVERITIES.index(merged.best.case.attack.severity), amount, -merged.found_at
