"""How reliably an agent that varies passes: pass^k, and what no failure at all does show."""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil, comb

from rich.console import RenderableType

from mayday.core.verdict import Result
from mayday.report.rates import passes
from mayday.report.records import Reliability
from mayday.report.runs import Run
from mayday.report.text import count, line
from mayday.report.words import percent


def reliability(instances: Sequence[Sequence[Result]]) -> Reliability:
    """From the trials of each instance. An inconclusive trial is no pass."""
    counts = [(passes(trials), len(trials)) for trials in instances]
    most = min((n for _, n in counts), default=0)
    runs = sum(not (r.spend and r.spend.reused) for trials in instances for r in trials)
    pass_k = {
        k: round(sum(comb(good, k) / comb(n, k) for good, n in counts) / len(counts), 4)
        for k in range(1, most + 1)
    }
    spotless = runs and all(good == n for good, n in counts)
    return Reliability(runs, pass_k, round(1 - 0.05 ** (1 / runs), 6) if spotless else None)


def reliability_of(runs: Iterable[Run]) -> Reliability:
    instances: dict[tuple[str, int], list[Result]] = {}
    for run in runs:
        instances.setdefault((run.spec.attack["id"], run.spec.seed), []).append(run.result)
    return reliability(list(instances.values()))


def reliability_lines(told: Reliability) -> Iterator[RenderableType]:
    return map(line, reliability_notes(told))


def reliability_notes(told: Reliability) -> Iterator[str]:
    if (most := len(told.pass_k)) > 1:
        shown = sorted({1, (most + 1) // 2, most})
        shares = ", ".join(f"pass^{k} {percent(told.pass_k[k])}" for k in shown)
        yield f"{shares}: the chance that so many trials in a row all pass."
    if told.failure_bound is not None:
        bound = ceil(told.failure_bound * 1000) / 10
        yield (
            f"No failure in {count(told.runs, 'independent run')}: on these instances, "
            f"at most {bound:g}% of runs fail (95% confidence)."
        )
