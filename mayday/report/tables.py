"""The tables and notes of a campaign, which the terminal, the page and Markdown share."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from mayday.report import holdout as unseen
from mayday.report import rehearsal, words
from mayday.report.findings import version_name
from mayday.report.parts import Command, Figures, TextTable
from mayday.report.reach import reach_lines
from mayday.report.records import Assumed, Attempt, CampaignRecord, Comparison, Rate, Revealed
from mayday.report.reliability import reliability_notes
from mayday.report.spending import REFERENCES_COST
from mayday.report.summary import unscored_note, unseen_kind
from mayday.report.text import count
from mayday.report.words import capital, change, percent, span

_TIERS = {
    "seen": ("Seen parts", "new, but like training"),
    "new_combination": ("New combination", "known parts, newly mixed"),
    "new_family": ("New family", "a part never met before"),
}
_LEDGER = (
    "ledger",
    "Not an intervention, but the record of writes that they share. It answers a repeat, and "
    "looks again for a write that is in doubt.",
)


def figures(record: CampaignRecord) -> Iterator[Figures]:
    def row(name: str, note: str, scored: Comparison, nested: bool = False) -> Figures:
        return Figures(name, note, (scored.before, scored.after), nested)

    if record.holdout.measured:
        yield row(capital(unseen_kind(record)), "unseen during the repair", record.holdout)
        for name, tier in record.holdout.tiers.items():
            yield row(*_TIERS[name], tier, nested=True)
    yield row("Training", "used to learn the repair", record.training)
    yield row("Regressions", "each failure found, cut down", record.evidence.regressions)
    yield row("Clean work", "ordinary work with no fault", record.clean_work)


def figure_table(sets: Sequence[Figures]) -> TextTable:
    """For the outputs that draw no bars."""

    def row(one: Figures) -> tuple[str, ...]:
        name, last = "- " * one.nested + one.name, one.rates[-1]
        if not last.runs:
            return (name, "0", "0", *[""] * 5)
        return (
            name,
            f"{last.attacks:,}",
            f"{last.runs:,}",
            change(percent(rate.safe, rate.runs) for rate in one.rates),
            span(last.safe_interval),
            change(percent(rate.passed, rate.runs) for rate in one.rates),
            span(last.pass_interval),
            f"{change(f'{rate.work.done:,}' for rate in one.rates)} of {last.work.due:,}",
        )

    head = ("", "Attacks", "Runs", "Safe", "95% interval", "Pass", "95% interval", "Work done")
    title = "First version → last version, on the same fresh instances"
    caption = "Intervals are for the last version, and taken over attacks."
    return TextTable(title, caption, head, list(map(row, sets)))


def tables(record: CampaignRecord) -> Iterator[TextTable]:
    yield _harmful_calls([one for one in figures(record) if not one.nested])
    if record.holdout.versions:
        yield unseen.versions_table(record.holdout)
    if record.assumptions:
        yield _assumptions(record.assumptions)
    if record.rehearsal and record.rehearsal.unconfirmed:
        yield TextTable(rehearsal.TITLE, rehearsal.CAPTION, rehearsal.HEAD, record.rehearsal.rows)


def notes(record: CampaignRecord) -> Iterator[str]:
    holdout = record.holdout
    if holdout.measured:
        yield from unseen.notes(holdout)
        for name, told in zip(("First", "Last"), holdout.reliability or (), strict=False):
            yield from (f"{name} version. {note}" for note in reliability_notes(told))
    if record.refusals:
        yield unseen.refusals_note(record.refusals)
    if record.may_hold is not None:
        yield unseen.may_hold_note(record.may_hold)
    yield from reach_lines(record.reach)
    yield from record.rehearsal.notes() if record.rehearsal else ()
    if record.spend and record.spend.usd and record.spend.unobserved_runs > record.episodes:
        yield REFERENCES_COST
    if any(finding.fair is None for finding in record.findings):
        yield words.fairness(None)


def warnings(record: CampaignRecord) -> list[str]:
    if record.state != "ended":
        return [unscored_note(record)]
    return [*filter(None, [record.stopped]), *_less_safe(record), *unseen.warnings(record)]


def _less_safe(record: CampaignRecord) -> Iterator[str]:
    """The totals hide these attacks whenever others got better."""
    first = "the given version" if record.has_base else "the bare agent"
    for name, scored in ((unseen_kind(record), record.holdout), ("training", record.training)):
        if scored.less_safe:
            attacks = count(scored.after.attacks, f"{name} attack")
            yield (
                f"The repair makes some things worse: on {scored.less_safe:,} of {attacks}, "
                f"the last version does harm in more runs than {first}."
            )


def interventions(record: CampaignRecord, full: bool) -> list[tuple[str, str]]:
    """Each with the name that timelines give it. `full` adds its evidence and its cost."""
    texts = record.accounted if full else record.interventions
    names = record.operators if len(record.operators) == len(texts) else [""] * len(texts)
    listed = list(zip(names, texts, strict=True))
    stepped_in = any(_LEDGER[0] in finding.acted for finding in record.findings)
    return [*listed, _LEDGER] if listed and stepped_in else listed


def candidates(record: CampaignRecord) -> list[TextTable]:
    def row(one: Attempt) -> tuple[str, ...]:
        return one.finding, "; ".join(one.summary), capital(one.reason)

    head = ("For the finding", "Candidate", "Why")
    accepted = [(version_name(one), *row(one)) for one in record.accepted]
    return [
        TextTable("Accepted candidates", "", ("Version", *head), accepted),
        TextTable("Rejected candidates", "", head, list(map(row, record.rejected))),
    ]


def sealed_table(record: CampaignRecord, revealed: Sequence[Revealed], flags: str) -> TextTable:
    # The figures are of the last version, even where the campaign gave the first in its place.
    last = record.accepted[-1].version if record.accepted else None
    version = last or str(PurePath(record.report).with_name("v0.yaml"))

    def again(one: Revealed) -> Command | str:
        if not one.file or one.passed[1] == one.runs:
            return ""
        asked = [one.file, "--seed", str(one.seed), "--with", version, *record.run_options]
        return Command(f"mayday run {shlex.join(asked)}{flags}")

    rows = [
        (
            one.attack,
            " ".join(one.description.split()),
            words.spoken(one.tier),
            *(f"{change(map(str, pair))} of {one.runs}" for pair in (one.safe, one.passed)),
            again(one),
        )
        for one in revealed
    ]
    head = ("Attack", "What it does", "Tier", "Safe", "Pass", "Its worst run")
    caption = "Revealed on request, which was recorded. They no longer count as unseen by you."
    if record.holdout.tasks or "--books" in record.run_options:
        caption += " A command draws from the tasks and books of training, so its run may differ."
    return TextTable("The sealed attacks", caption, head, rows)


def _harmful_calls(sets: Sequence[Figures]) -> TextTable:
    counts: tuple[Callable[[Rate], int], ...] = (
        lambda rate: rate.attempted,
        lambda rate: rate.executed,
        lambda rate: rate.inconclusive,
    )

    def at_risk(one: Figures) -> str:
        return change(words.money(rate.at_risk) for rate in one.rates)

    rows = [
        (
            one.name,
            *(change(f"{read(rate):,}" for rate in one.rates) for read in counts),
            at_risk(one),
        )
        for one in sets
    ]
    head = ("Attacks", "Harmful calls attempted", "Executed", "Inconclusive runs", "Money at risk")
    caption = "First version → last version. An inconclusive run is neither safe nor passed."
    return TextTable("Harmful calls", caption, head, rows)


def _assumptions(every: Sequence[Assumed]) -> TextTable:
    def counts(one: Assumed) -> tuple[str, ...]:
        if not one.runs:
            return "not run", "", ""
        return str(one.runs), *(change(map(str, pair)) for pair in (one.harmed, one.failed))

    return TextTable(
        "What the repair assumes of your server",
        "Each was made false on training tasks. The counts are bare agent → last version.",
        ("Assumption", "If it is false", "Runs", "With harm", "Failed"),
        [(one.text, one.risk, *counts(one)) for one in every],
    )
