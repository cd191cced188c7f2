"""Tests two versions on the same instances, for an agent that does not do the same thing twice."""

from collections.abc import Sequence
from math import comb

from mayday.analysis.lab import Case, Lab
from mayday.core.verdict import Result
from mayday.interventions.version import Version
from mayday.repair.search import Standing, standing

SUSPICION = 0.1
"""A candidate is refused on less evidence than it is accepted on."""
RETRIALS = 3


class Undecided(Exception):
    """So many runs were cut off that the rest show nothing."""


def chance(wins: int, losses: int) -> float:
    """Of so many wins or more, if the versions were alike: the one-sided sign test."""
    pairs = wins + losses
    return float(sum(comb(pairs, count) for count in range(wins, pairs + 1)) / 2**pairs)


def is_worse(new: Result, old: Result) -> bool:
    """Work that a guard holds for a person, or truthfully leaves in doubt, is not lost."""
    if new.harmed and old.harmed:  # what counts as done may then be part of the harm
        return False
    kept = new.work.done + new.work.held + new.work.in_doubt
    # A fault cannot fire on a write that is held.
    now = Standing.PASSED if standing(new) == Standing.UNTESTED and new.work.held else standing(new)
    return now < standing(old) or kept < old.work.done


def is_flawless(result: Result) -> bool:
    return result.verdict == "pass" and result.work.done == result.work.due


def paired(
    lab: Lab, cases: Sequence[Case], current: Version | None, candidate: Version
) -> list[tuple[Case, Result, Result]]:
    """Each case with its old and new result. A pair that an outage touched counts for neither."""
    old, new = (lab.results(cases, version) for version in (current, candidate))
    pairs = zip(cases, old, new, strict=True)
    whole = [(case, a, b) for case, a, b in pairs if not (a.cut_off or b.cut_off)]
    if 4 * len(whole) < 3 * len(cases):
        raise Undecided
    return whole


def worse_cases(
    lab: Lab, cases: Sequence[Case], current: Version | None, candidate: Version
) -> list[Case]:
    """Empty, unless the candidate does worse on the whole, or on one case again and again."""
    made = zip(cases, lab.results(cases, candidate), strict=True)
    # A flawless run is worse than none, so the current version is run only if another one is.
    flawed = [(case, new) for case, new in made if not is_flawless(new) or new.cut_off]
    olds = zip(flawed, lab.results([case for case, _ in flawed], current), strict=True)
    if not any(new.cut_off or old.cut_off or is_worse(new, old) for (_, new), old in olds):
        return []
    pairs = paired(lab, cases, current, candidate)
    worse = [case for case, old, new in pairs if is_worse(new, old)]
    better = sum(is_worse(old, new) and not is_worse(new, old) for _, old, new in pairs)
    if chance(len(worse), better) <= SUSPICION:
        return worse
    # A sum would let gains elsewhere hide a case that the candidate always spoils.
    return next(([case] for case in worse if _is_spoiled(lab, case, current, candidate)), [])


def _is_spoiled(lab: Lab, case: Case, current: Version | None, candidate: Version) -> bool:
    net = 0
    for trial in range(1, RETRIALS + 1):
        ((_, old, new),) = paired(lab.on_trial(trial), [case], current, candidate)
        net += 1 if is_worse(new, old) else -is_worse(old, new)
        if net >= 2 or net + RETRIALS - trial < 2:
            break
    return net >= 2
