"""From the results of `compare` to its page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import convert
from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.spend import Spend
from mayday.core.trace import RunSpec
from mayday.core.world import World
from mayday.report.contest import Contender, Side, StoredResults, shifted
from mayday.report.manifest import Manifest
from mayday.report.page.batch import Batch, compare_page
from mayday.report.page.parts import Page
from mayday.report.runs import Run
from mayday.report.words import listing

Instances = Sequence[tuple[Row, Sequence[int]]]


@dataclass(frozen=True)
class Line:
    """One contender in the line-up: its label, and what all its runs share."""

    label: str
    spec: RunSpec
    tested: Manifest | None = None


def stored_line(stored: StoredResults, campaign: Row) -> Line:
    spec = RunSpec(world=stored.world, agent=stored.agent, attack={}, seed=0)
    return Line(campaign["agent_label"], spec, convert(campaign["evidence"]["manifest"], Manifest))


def contest_page(
    world: World,
    cases: Instances,
    sides: Sequence[tuple[str, Side, Spend]],
    lineup: Sequence[Line],
    told: Sequence[Contender],
    warnings: Sequence[str],
) -> Page:
    batches = [
        Batch(
            name=name,
            label=line.label,
            runs=list(_runs(line.spec, cases, side)),
            spend=None if line.tested else spend,
            tested=line.tested,
            remarks=[] if one is told[0] else [_shifts(one)],
        )
        for (name, side, spend), line, one in zip(sides, lineup, told, strict=True)
    ]
    return compare_page(world, batches, warnings)


def _shifts(one: Contender) -> str:
    broke = f" It broke {listing(shift.attack for shift in one.broke)}." if one.broke else ""
    return f"Against the first: {shifted(one)}.{broke}"


def _runs(spec: RunSpec, cases: Instances, side: Side) -> Iterator[Run]:
    for (attack, seeds), instances in zip(cases, side, strict=True):
        for seed, trials in zip(seeds, instances, strict=True):
            for trial, (run, result) in enumerate(trials):
                yield Run(run or "", replace(spec, attack=attack, seed=seed, trial=trial), result)
