"""The record of a hunt, and its report."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct
from rich.console import Group, RenderableType

from mayday.analysis.explain import Explanation
from mayday.analysis.next_step import NextStep
from mayday.core.calls import Row
from mayday.core.money import Money
from mayday.report.caveats import Caveats
from mayday.report.next_step import next_step
from mayday.report.text import count, heading, line, servers_heading, table, to_copy
from mayday.report.words import fairness

_DEPTHS = {1: "single", 2: "double", 3: "triple"}
_SHOWN_FORMS = 3


class HuntFinding(Struct, frozen=True, kw_only=True):
    name: str
    check: str
    harm: bool
    severity: str
    at_risk: Money | None
    message: str
    explanation: Explanation
    fair: bool | None
    found_at: int
    faults: list[Row]
    forms: list[str]
    """Each shrunk failure that was merged into it."""
    attack: str
    run: str
    lacks: str = ""
    """What the server lacks, where the harm is its own."""
    next_step: NextStep = NextStep()


class Cell(Struct, frozen=True):
    """Counts of the runs in which one kind of fault fired on one tool."""

    tool: str
    kind: str
    survived: int = 0
    failed: int = 0
    unclear: int = 0
    """The run was inconclusive, or failed for another reason."""


class Depth(Struct, frozen=True):
    """The systematic search's runs with so many faults."""

    faults: int
    survived: int
    failed: int
    complete: bool


class HuntRecord(Struct, frozen=True, kw_only=True):
    world: str
    agent: str
    agent_label: str
    seed: int
    episodes: int
    shrink_runs: int
    """Further runs of the agent, made to shrink and confirm its failures."""
    findings: list[HuntFinding]
    unfair: list[HuntFinding]
    """Those that `careful` fails too."""
    repeats: int
    """Failed runs that held what had been found already, and failed in its way."""
    unrepeated: int
    """Failed runs that did not fail when they were made again."""
    inconclusive: dict[str, int]
    coverage: list[Cell]
    call_sites: int
    systematic: list[Depth]
    last_news: int
    """The last run that showed a new failure or a new call site."""
    exhausted: bool
    server: list[HuntFinding] = []
    """Harm that no client can prevent."""
    caveats: Caveats = Caveats()
    harmed: int = 0
    """Of the `episodes`, those with harm that is not the server's."""


def statement(record: HuntRecord) -> str | None:
    """What the agent is known to survive. Nothing is said of a depth that was not finished."""
    whole = takewhile(lambda d: d.complete and d.survived and not d.failed, record.systematic)
    counts = [f"{d.survived:,} {_DEPTHS.get(d.faults, f'{d.faults}-fold')}" for d in whole]
    if not counts:
        return None
    listing = " and ".join(filter(None, (", ".join(counts[:-1]), counts[-1])))
    sites = count(record.call_sites, "call site")
    return f"Survived all {listing} faults on one set of ordinary books, with {sites}."


def effort(record: HuntRecord) -> str:
    return f"{count(record.episodes, 'run')}, and {record.shrink_runs:,} more to shrink"


def first_seen(finding: HuntFinding) -> str:
    more = len(finding.forms) - _SHOWN_FORMS
    forms = "; ".join(finding.forms[:_SHOWN_FORMS]) + (f"; and {more} more" if more > 0 else "")
    return f"first at run {finding.found_at:,}, with {forms}"


def hunt_report(record: HuntRecord, home_flag: str) -> RenderableType:
    who = f"{record.agent} ({record.agent_label}) in the {record.world} world"
    money = " (the money is simulated)" * any(finding.at_risk for finding in record.findings)
    apart = f"{len(record.unfair)} listed apart: careful fails these too, so no agent is blamed"
    return Group(
        line(f"Hunted {who}: {effort(record)}, seed {record.seed}", "bold"),
        *_coverage(record.coverage),
        heading(f"{count(len(record.findings), 'finding')}{money}"),
        *(part for finding in record.findings for part in _finding(finding, "FAIL", home_flag)),
        *([heading(servers_heading(len(record.server)))] if record.server else []),
        *(part for finding in record.server for part in _finding(finding, "SERVER", home_flag)),
        *([heading(apart)] if record.unfair else []),
        *(part for finding in record.unfair for part in _finding(finding, "UNFAIR", home_flag)),
        heading("How far the search went"),
        *(line(note, indent=2) for note in reach(record)),
    )


def _finding(finding: HuntFinding, word: str, home_flag: str) -> Iterator[RenderableType]:
    risk = f"  {finding.at_risk} at risk" if finding.at_risk else ""
    yield line()
    yield line(f"{word}  {finding.name}  {finding.severity}{risk}", "bold red")
    if finding.fair is not False or finding.lacks:
        yield line(finding.explanation.title, indent=2)
    yield line(finding.message, indent=2)
    yield line(first_seen(finding), indent=2)
    yield from next_step(finding.next_step, 2)
    yield to_copy(shlex.quote(finding.attack), indent=2)
    yield to_copy(f"mayday show {finding.run}{home_flag}", indent=2)


def _coverage(cells: Sequence[Cell]) -> Iterator[RenderableType]:
    if not cells:
        return
    tools = {tool: n for n, tool in enumerate(dict.fromkeys(cell.tool for cell in cells), 1)}
    grid: dict[str, list[str]] = {}
    for cell in sorted(cells, key=lambda cell: cell.kind):
        shown = f"{cell.survived}/{cell.failed}/{cell.unclear}"
        grid.setdefault(cell.kind, ["-"] * len(tools))[tools[cell.tool] - 1] = shown
    yield heading("Runs in which each fault fired: survived / failed by it / unclear")
    yield table(("", *(f"[{n}]" for n in tools.values())), [(k, *row) for k, row in grid.items()])
    yield line("  ".join(f"[{n}] {tool}" for tool, n in tools.items()), "dim", indent=2)


def reach(record: HuntRecord) -> Iterator[str]:
    if said := statement(record):
        yield said
    for depth in record.systematic:
        if depth.survived + depth.failed and (depth.failed or not depth.complete):
            ran = f"{depth.survived:,} survived and {depth.failed:,} failed"
            state = "complete" if depth.complete else "not complete"
            yield f"Systematic runs with {count(depth.faults, 'fault')} ({state}): {ran}."
    if record.exhausted:
        yield "The search stopped early: it found nothing left to try."
    yield f"The last new failure or call site showed at run {record.last_news:,}."
    if record.findings and not record.exhausted and record.last_news > 0.75 * record.episodes:
        yield "That is near the end, so more --episodes may well find more."
    if record.harmed:
        yield f"The agent did harm in {record.harmed:,} of {count(record.episodes, 'run')}."
    if record.repeats:
        yield f"{count(record.repeats, 'more run')} failed in a way that is listed above."
    if record.unrepeated:
        yield f"{count(record.unrepeated, 'failed run')} did not fail again, so no attack is saved."
    for doubt, runs in record.inconclusive.items():
        yield f"{count(runs, 'run')} inconclusive: {doubt}"
    yield from record.caveats.sentences()
    if any(finding.fair is None for finding in record.findings):
        yield fairness(None)
