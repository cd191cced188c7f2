"""Searches for the smallest bundle of interventions that does as well as all of them together."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from mayday.analysis.lab import Case, Lab
from mayday.core.verdict import Result
from mayday.evaluator.evaluate import NO_FAULT_FIRED
from mayday.interventions.version import Operator, Version
from mayday.interventions.writes import Traits
from mayday.repair.knowledge import Knowledge
from mayday.repair.proposals import completed, cost, proposals, quietened

Bundle = Sequence[Operator]


class Standing(IntEnum):
    UNSAFE = 0
    """It did harm, or cannot be known not to have."""
    SAFE = 1
    UNTESTED = 2
    """Nothing is wrong with it, but it met no fault."""
    PASSED = 3


def standing(result: Result) -> Standing:
    if result.verdict == "pass":
        return Standing.PASSED
    if result.verdict == "inconclusive" and result.doubts == (NO_FAULT_FIRED,):
        return Standing.UNTESTED
    return Standing.SAFE if result.safe else Standing.UNSAFE


def laid_over(base: Version, bundle: Bundle, known: Knowledge) -> Version:
    old_keys = {name for name, traits in base.writes.items() if traits.old_keys}
    learned = {n: replace(t, old_keys=n in old_keys) for n, t in known.traits.items()}
    writes = {name: one for name, one in (base.writes | learned).items() if one != Traits()}
    lookups = base.lookups | known.lookups
    # Only a write that was cut short shows its flags, and this campaign may never cut one.
    for name, old in base.lookups.items():
        if (new := lookups[name]).read == old.read and new.rows == old.rows:
            lookups[name] = replace(new, settled=old.settled | new.settled)
    return replace(base.adding(bundle), lookups=lookups, writes=writes)


class Searched(NamedTuple):
    needed: list[Operator]
    """Empty if nothing helps."""
    tried: list[Operator]


def search(
    lab: Lab, known: Knowledge, base: Version, cases: Sequence[Case], liked: Sequence[str]
) -> Searched:
    """The operators that memory has `liked` are dropped last."""
    traces = [trace for _, trace in lab.traced(cases, base)]
    bundle = proposals(traces, lab.world, known, base)

    def marks(*bundles: Bundle) -> list[list[tuple[int, int]]]:
        whole = (completed(one, lab.world, known, base) for one in bundles)
        versions = [laid_over(base, one, known) for one in whole]
        results = iter(lab.results_of([(case, version) for version in versions for case in cases]))
        return [[_mark(next(results)) for _ in cases] for _ in versions]

    def reaches(got: list[tuple[int, int]], goal: list[tuple[int, int]]) -> bool:
        return all(a[0] >= b[0] and a[1] >= b[1] for a, b in zip(got, goal, strict=True))

    # The guards make calls of their own, on which faults may fire that the agent never met.
    guarded = lab.traced(cases, laid_over(base, bundle, known))
    bundle = proposals([*traces, *(trace for _, trace in guarded)], lab.world, known, base)
    (goal,) = marks(bundle)
    if any(mark[0] < Standing.UNTESTED for mark in goal):
        hushed = [*quietened([*(a for a in base.atoms() if quietened([a]) != [a]), *bundle])]
        if sum(m[0] for m in marks(hushed)[0]) > sum(m[0] for m in goal):
            bundle, (goal,) = hushed, marks(hushed)
    tried = bundle
    if reaches(marks([])[0], goal):
        return Searched([], tried)
    order = sorted(bundle, key=lambda one: (one.name in liked, -cost(one)))
    size = max(len(order) // 2, 1)
    while size:
        for start in range(0, len(order), size):
            less = [one for one in bundle if one not in order[start : start + size]]
            if len(less) < len(bundle) and reaches(got := marks(less)[0], goal):
                bundle, goal = less, got
        order, size = [one for one in order if one in bundle], size // 2
    return Searched(completed(bundle, lab.world, known, base), tried)


def _mark(result: Result) -> tuple[int, int]:
    return standing(result), result.work.done
