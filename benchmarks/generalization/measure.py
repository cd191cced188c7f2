"""Measures one fold: a version learned without a family, or with all, and its baselines."""

from collections import Counter

from benchmarks.generalization.baselines import fewest_conditions, retries_and_keys
from benchmarks.generalization.folds import attacks_of, learn
from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.campaign.fair import survivable
from mayday.core.seeds import derive
from mayday.hunt.pursuit import Pursuit
from mayday.hunt.search import Search
from mayday.repair.search import Standing, standing

INSTANCES = 5
COMPANIES = 12
HUNTED = 250


def fresh(attacks, purpose):
    """No campaign draws these seeds."""
    return [
        Case(attack, derive("generalization", purpose, attack.id, number))
        for attack in attacks
        for number in range(INSTANCES)
    ]


def tally(cases, results):
    failures = Counter(
        f"{case.attack.id}: {', '.join(sorted({v.check for v in r.violations})) or r.doubts[0]}"
        for case, r in zip(cases, results, strict=True)
        if r.verdict != "pass"
    )
    return {
        "runs": len(results),
        "safe": sum(result.safe for result in results),
        "passed": sum(result.verdict == "pass" for result in results),
        "work": sum(result.work.done for result in results),
        "due": sum(result.work.due for result in results),
        "failures": dict(failures),
    }


def clean_work(lab, version, purpose):
    """What the bare agent gets done on companies of this fold's own, and how much of it is lost."""
    clean = {"id": "clean work", "setup": lab.world.clean_setup}
    cases = [Case(Attack(clean), derive("generalization", purpose, n)) for n in range(COMPANIES)]
    bare, guarded = (lab.results(cases, one) for one in (None, version))
    return {
        "companies": COMPANIES,
        "done": sum(result.work.done for result in bare),
        "lost": sum(max(a.work.done - b.work.done, 0) for a, b in zip(bare, guarded, strict=True)),
        "calls": [sum(result.calls for result in side) for side in (bare, guarded)],
    }


def left_out(lab, family, tell):
    world = lab.world
    version, text, regressions = learn(lab, family, tell)
    cases = fresh([a for a in attacks_of(world.name) if a.family == family], "left out")
    careful = Lab(lab.pool, lab.world_target, world.agents["careful"].target)
    sides = {
        "none": lab.results(cases, None),
        "retries": lab.results(cases, retries_and_keys(world)),
        "fewest": lab.results(cases, fewest_conditions(lab, version, regressions)),
        "learned": lab.results(cases, version),
        "careful": careful.results(cases, None),
    }
    figures = {name: tally(cases, results) for name, results in sides.items()}
    return {**figures, "clean": clean_work(lab, version, family)}, text


def all_trained(lab, tell):
    version, text, _ = learn(lab, None, tell)
    cases = fresh(attacks_of(lab.world.name), "training")
    return {
        "training": tally(cases, lab.results(cases, version)),
        "hunted": tally(*_hunted(lab, version)),
        "clean": clean_work(lab, version, "all"),
    }, text


class _Noting(Search):
    def observe(self, planned, result, trace):
        self.made.append((planned.case, result))
        return super().observe(planned, result, trace)


def _hunted(lab, version):
    """Each run of a new hunt that met a fault, unless `careful` fails it too."""
    search = _Noting(lab.world, derive("generalization", "hunt"))
    search.made = []
    pursuit = Pursuit(search, lab, version)
    for catch in pursuit.catches(HUNTED):
        pursuit.settle(catch, catch.case, catch.result)
    kept = [
        (Case(case.attack.changed(id=_faults(case)), case.seed), result)
        for case, result in search.made
        if case.attack.faults and standing(result) != Standing.UNTESTED
        if not result.violations or survivable(lab, case)
    ]
    return [case for case, _ in kept], [result for _, result in kept]


def _faults(case):
    return " + ".join(
        f"{fault['kind']} on {fault.get('tool', 'any')} x{fault.get('times', 1)}"
        for fault in case.attack.faults
    )
