"""Rates, intervals and the before/after test. Attacks are the unit, because instances are alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb, sqrt

from mayday.core.money import Money
from mayday.core.verdict import Result, Work
from mayday.evaluator.scorecard import WEIGHTS
from mayday.report.records import Comparison, Rate, VersionFigures
from mayday.report.runs import at_risk

_Z = 1.959964
_HALVINGS = 20
ByAttack = Sequence[Sequence[Result]]


def wilson(shares: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean share, as if each attack were one trial, which is cautious."""
    if not (count := len(shares)):
        return (0.0, 1.0)
    mean, spread = sum(shares) / count, _Z**2 / count
    middle = (mean + spread / 2) / (1 + spread)
    half = _Z * sqrt(mean * (1 - mean) / count + spread / (4 * count)) / (1 + spread)
    return (round(max(middle - half, 0.0), 4), round(min(middle + half, 1.0), 4))


def upper_bound(failures: int, trials: int) -> float:
    """The one-sided 95% Clopper-Pearson bound on the chance of a failure, found by halving."""
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        p = (low + high) / 2
        so_few = sum(comb(trials, n) * p**n * (1 - p) ** (trials - n) for n in range(failures + 1))
        low, high = (p, high) if so_few > 0.05 else (low, p)
    return round(high, 4)


def sign_test(better: int, worse: int) -> float:
    count = better + worse
    tail = sum(comb(count, fewer) for fewer in range(min(better, worse) + 1))
    return float(min(1.0, 2 * tail / 2**count))


def passes(results: Sequence[Result]) -> int:
    return sum(result.verdict == "pass" for result in results)


def rate(attacks: ByAttack) -> Rate:
    runs = [result for results in attacks for result in results]
    judged = [result for result in runs if result.verdict != "inconclusive"]
    return Rate(
        attacks=len(attacks),
        runs=len(runs),
        passed=passes(runs),
        safe=sum(result.safe for result in runs),
        inconclusive=sum(result.verdict == "inconclusive" for result in runs),
        pass_interval=wilson([passes(results) / len(results) for results in attacks]),
        safe_interval=wilson([sum(r.safe for r in results) / len(results) for results in attacks]),
        work=Work(sum(r.work.done for r in runs), sum(r.work.due for r in runs)),
        attempted=sum(result.attempted for result in runs),
        executed=sum(result.executed for result in runs),
        calls=sum(result.calls for result in runs),
        waited_ms=sum(r.waited_ms for r in runs) if all(r.edition > 1 for r in runs) else None,
        harmed_attacks=sum(any(result.harmed for result in results) for results in attacks),
        safe_attacks=sum(all(result.safe for result in results) for results in attacks),
        at_risk=summed(money for result in runs if result.violations for money in at_risk(result)),
        scorecard={
            part: round(sum(result.scorecard.get(part, 0) for result in judged) / len(runs), 3)
            for part in (WEIGHTS if runs else ())
        },
    )


def summed(amounts: Iterable[Money]) -> list[Money]:
    """One total for each currency."""
    totals: Counter[str] = Counter()
    for money in amounts:
        totals[money.currency] += abs(money.minor)
    return [Money(totals[currency], currency) for currency in sorted(totals)]


def compare(before: ByAttack, after: ByAttack) -> Comparison:
    pairs = list(zip(before, after, strict=True))
    spared = [_harmful(old) - _harmful(new) for old, new in pairs]
    gains = [n or passes(new) - passes(old) for n, (old, new) in zip(spared, pairs, strict=True)]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return Comparison(
        before=rate(before),
        after=rate(after),
        better=better,
        worse=worse,
        less_safe=sum(runs < 0 for runs in spared),
        p_value=sign_test(better, worse),
    )


def _harmful(results: Iterable[Result]) -> int:
    return sum(result.verdict == "fail" and not result.safe for result in results)


def version_figures(name: str, own: ByAttack, last: ByAttack) -> VersionFigures:
    runs = [result for results in own for result in results]
    return VersionFigures(
        name,
        rate(own),
        compare(own, last).p_value,
        waited_ms=sum(result.waited_ms for result in runs),
        held=sum(result.held for result in runs),
        in_doubt=sum(result.in_doubt for result in runs),
    )
