"""Reports of a batch of runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import to_builtins
from rich.console import Group, RenderableType
from rich.text import Text

from mayday.core.calls import Row
from mayday.core.money import Money
from mayday.core.trace import RunSpec
from mayday.core.verdict import Result
from mayday.report.caveats import caveats_of
from mayday.report.text import VERDICT_STYLE, count, heading, inert, line, servers_heading, to_copy
from mayday.report.words import money

_SHOWN_VIOLATIONS = 3


@dataclass(frozen=True)
class Run:
    id: str
    spec: RunSpec
    result: Result


def run_json(run: Run) -> Row:
    named = {"id": run.id, "attack": run.spec.attack["id"], "seed": run.spec.seed}
    return {**named, "trial": run.spec.trial, **to_builtins(run.result)}


def tally(runs: Sequence[Run]) -> dict[str, int]:
    verdicts = {v: sum(run.result.verdict == v for run in runs) for v in VERDICT_STYLE}
    return {**verdicts, "safe": sum(run.result.safe for run in runs)}


def totals(results: Sequence[Result]) -> Row:
    """Harmful calls, and legitimate work."""
    return {
        "attempted": sum(result.attempted for result in results),
        "executed": sum(result.executed for result in results),
        "work": {
            "done": sum(result.work.done for result in results),
            "due": sum(result.work.due for result in results),
        },
    }


def totals_in_words(results: Sequence[Result]) -> str:
    return (
        "Harmful calls: {attempted:,} attempted, {executed:,} executed. "
        "Legitimate work: {work[done]:,} of {work[due]:,} done."
    ).format(**totals(results))


def at_risk(result: Result) -> list[Money]:
    """For each currency, the money in harm's way, with each subject counted once."""
    harmed = {v.subject: v.at_risk for v in result.violations if v.harm and v.at_risk}
    currencies = sorted({amount.currency for amount in harmed.values()})
    return [Money(sum(m.minor for m in harmed.values() if m.currency == c), c) for c in currencies]


def servers_runs(runs: Sequence[Run]) -> list[tuple[str, Run]]:
    """What the server lacks, with one run that shows it for each attack."""
    shown = {(lacks, r.spec.attack["id"]): r for r in reversed(runs) for lacks in r.result.lacks}
    return [(lacks, run) for (lacks, _), run in reversed(shown.items())]


def servers_json(runs: Sequence[Run]) -> list[Row]:
    return [
        {"attack": run.spec.attack["id"], "run": run.id, "lacks": lacks}
        for lacks, run in servers_runs(runs)
    ]


def headline(run: Run, note: str = "") -> Text:
    result, attack = run.result, run.spec.attack
    text = Text()
    text.append(result.verdict.upper(), VERDICT_STYLE[result.verdict])
    text.append(f"  {inert(attack['id'])}")
    if result.verdict == "fail":
        text.append(f"  {attack.get('severity', 'medium')}")
    if result.harmed:
        text.append("  UNSAFE", "bold red")
    if result.violations and not result.blames_agent:
        text.append("  the server's", "yellow")
    if amounts := at_risk(result):
        text.append(f"  {money(amounts)} at risk")
    return text.append(f"  {note}" if note else "", "dim")


def batch(runs: Sequence[Run], who: str, flags: str) -> RenderableType:
    """One entry for each attack, told by its worst run."""
    by_attack: dict[str, list[Run]] = {}
    for run in runs:
        by_attack.setdefault(run.spec.attack["id"], []).append(run)
    counts = tally(runs)
    summary = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICT_STYLE)
    return Group(
        *(part for same in by_attack.values() for part in _entry(same, flags)),
        *_servers(runs),
        line(),
        line(f"{count(len(runs), 'run')} of {who}: {summary}; {counts['safe']} safe", "bold"),
        line(totals_in_words([run.result for run in runs])),
        *caveats_of(run.result for run in runs).lines(crashes=False),
    )


def _servers(runs: Sequence[Run]) -> Iterator[RenderableType]:
    if shown := servers_runs(runs):
        yield heading(servers_heading(len(shown)))
    for lacks, run in shown:
        first = next(violation for violation in run.result.violations if violation.lacks == lacks)
        yield line(f"{run.spec.attack['id']}: the server lacks {lacks}", "yellow", indent=2)
        yield line(f"{first.check}: {first.message}", indent=4)


def _entry(runs: list[Run], flags: str) -> Iterator[RenderableType]:
    run = min(
        runs,
        key=lambda r: (
            not r.result.blames_agent,
            not r.result.harmed,
            not r.result.violations,
            r.result.safe,
        ),
    )
    result = run.result
    alike = sum(other.result.verdict == result.verdict for other in runs)
    share = f"{alike} of {len(runs)} runs" if len(runs) > 1 else ""
    yield headline(run, f"{run.id} {share}".strip() if result.verdict == "pass" else share)
    own = [violation for violation in result.violations if not violation.lacks]
    for violation in own[:_SHOWN_VIOLATIONS]:
        yield line(f"{violation.check}: {violation.message}", indent=2)
    if (more := len(own) - _SHOWN_VIOLATIONS) > 0:
        yield line(f"and {count(more, 'more violation')}", indent=2)
    yield from (line(doubt, indent=2) for doubt in result.doubts)
    for broken in result.breaks:
        yield line(f"breaks an assumption: {broken}", "yellow", indent=2)
    if result.unfired:
        yield line(f"never fired: {', '.join(result.unfired)}", "dim", indent=2)
    if result.verdict != "pass":
        yield to_copy(f"mayday show {run.id}{flags}", indent=2)
