"""What a campaign keeps for its report, beyond the scores. All of it comes from training."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.plan import Plan
from mayday.campaign.repairs import Repairs
from mayday.campaign.training import Training
from mayday.core.verdict import Result
from mayday.interventions.version import Version
from mayday.memory import graph
from mayday.memory.lessons import Lessons
from mayday.report.manifest import Manifest, manifest
from mayday.report.rates import compare, rate
from mayday.report.records import Evidence, Link, Rate, Untested, VersionScore
from mayday.report.risks import by_family, described, family_of, untested

MOST_RUNS = 300
MOST_SHARE = 0.1
"""The versions in between may take so many runs, and this share of those made so far."""

ByAttack = Sequence[Sequence[Result]]


@dataclass(frozen=True)
class Scored:
    """The training instances on which the first and the last version were scored."""

    cases: Sequence[Sequence[Case]]
    before: ByAttack
    after: ByAttack

    @property
    def attacks(self) -> list[Attack]:
        return [cases[0].attack for cases in self.cases]


def evidence(
    lab: Lab,
    lessons: Lessons,
    repairs: Repairs,
    scored: Scored,
    regressions: list[Case],
    plan: Plan,
) -> Evidence:
    first, last = repairs.versions[0], repairs.versions[-1]
    attacks = scored.attacks
    tried = [
        (case.attack.data, case.seed, result)
        for side in (scored.before, scored.after)
        for cases, results in zip(scored.cases, side, strict=True)
        for case, result in zip(cases, results, strict=True)
    ]
    old, new = (_by_family(attacks, side) for side in (scored.before, scored.after))
    broken: dict[str, set[str]] = {name: set() for name in old}
    for attack, _, result in tried:
        broken[family_of(attack)].update(violation.check for violation in result.violations)
    found, repaired = _links(lessons)
    return Evidence(
        manifest=_manifest(lab, attacks, last, plan),
        regressions=compare(
            *([[result] for result in lab.results(regressions, one)] for one in (first, last))
        ),
        progress=_progress(lab, repairs.versions, scored, plan.varies),
        families={name: (old[name], new[name]) for name in old},
        broken={name: sorted(checks) for name, checks in broken.items()},
        untested=untested(lab.world, tried),
        attacks=described(attack.data for attack in attacks),
        found=found,
        repaired=repaired,
    )


def evidence_so_far(
    lab: Lab,
    lessons: Lessons,
    repairs: Repairs,
    training: Training,
    progress: list[VersionScore],
    plan: Plan,
) -> Evidence:
    """Of a campaign that has not been scored."""
    found, repaired = _links(lessons)
    return Evidence(
        manifest=_manifest(lab, training.attacks, repairs.version, plan),
        regressions=compare([], []),
        progress=progress,
        families={},
        broken={},
        untested=Untested([], []),
        attacks=described(attack.data for attack in training.attacks),
        found=found,
        repaired=repaired,
    )


def _progress(
    lab: Lab, versions: Sequence[Version], scored: Scored, paid: bool
) -> list[VersionScore]:
    """Each version meets the first scored instance of each attack, so the ends cost no run."""
    cases, last = [cases[0] for cases in scored.cases], len(versions) - 1
    room = 0 if paid else int(min(MOST_RUNS, MOST_SHARE * lab.pool.runs)) // len(cases)
    numbers = sorted({round(last * place / (room + 1)) for place in range(room + 2)})
    return [version_score(n, scored.attacks, lab.results(cases, versions[n])) for n in numbers]


def version_score(
    number: int, attacks: Sequence[Attack], results: Sequence[Result]
) -> VersionScore:
    """From one run of each attack."""
    alone = [[result] for result in results]
    families = _by_family(attacks, alone)
    counts = {name: (one.passed, one.safe, one.runs) for name, one in families.items()}
    return VersionScore(number, rate(alone), counts)


def _by_family(attacks: Sequence[Attack], results: ByAttack) -> dict[str, Rate]:
    return by_family((attack.data, own) for attack, own in zip(attacks, results, strict=True))


def _manifest(lab: Lab, attacks: Sequence[Attack], version: Version, plan: Plan) -> Manifest:
    named = Case(min(attacks, key=lambda attack: attack.id), 0)
    spec = lab.pool.models.stamped(lab.spec(named, version))
    return manifest(lab.world, spec, [one.data for one in attacks], f"all drawn from {plan.seed}")


def _links(lessons: Lessons) -> tuple[list[Link], list[Link]]:
    """Memory's graph as it stands, with its findings folded into the weights."""
    known = lessons.known()
    found = Counter(
        (family[1], cause[1])
        for family in graph.of_kind(known, "family")
        for finding in known.successors(family)
        for cause in known.successors(finding)
    )
    repaired = [
        Link(cause[1], operator[1], known[cause][operator]["weight"])
        for cause in graph.of_kind(known, "cause")
        for operator in sorted(known.successors(cause))
    ]
    return [Link(*names, weight) for names, weight in sorted(found.items())], repaired
