"""The report of a campaign."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from mayday.report import assumed
from mayday.report import holdout as unseen
from mayday.report.holdout import share
from mayday.report.next_step import next_step, next_steps
from mayday.report.reach import reach_lines
from mayday.report.records import CampaignRecord, Comparison
from mayday.report.reliability import reliability_lines
from mayday.report.spending import spending
from mayday.report.text import count, heading, line, servers_heading, table

_MOST_NEXT_STEPS = 3


def campaign_report(record: CampaignRecord, full: bool, flags: str = "") -> RenderableType:
    who = f"{record.agent} ({record.agent_label})"
    effort = f"{count(record.episodes, 'run')} in {record.seconds:.0f} s, seed {record.seed}"
    ended = record.state == "ended"
    note = record.stopped if ended else unscored_note(record, flags)
    return Group(
        line(f"Campaign {record.campaign}: {who} in the {record.world} world, {effort}", "bold"),
        *_findings(record, full),
        *_servers(record),
        *([] if full else _next_steps(record, flags)),
        *_repair(record, full),
        *([*_figures(record), *_holdout(record)] if ended else _so_far(record)),
        line(),
        *map(line, reach_lines(record.reach)),
        *([line(note)] if note else []),
        *record.caveats.lines(),
        *spending(record.spend),
        line(f"Version: {record.version}", "cyan"),
        line(f"Report:  {record.report}", "cyan"),
    )


def unscored_note(record: CampaignRecord, flags: str = "") -> str:
    asked = count(record.holdout.gate_queries, "time")
    told = f"Not scored, as of {record.as_of}: {record.holdout.source}. The gate was asked {asked}."
    if record.state == "running":
        return f"It is still running. {told}"
    go_on = f" Go on with: mayday improve --resume {record.campaign}{flags}"
    return f"{record.stopped} {told}{go_on * (record.state == 'stopped')}"


def _so_far(record: CampaignRecord) -> Iterator[RenderableType]:
    rows = [
        (f"v{one.number}", one.rate.runs, one.rate.safe, one.rate.passed)
        for one in record.evidence.progress
    ]
    if rows:
        yield heading("Each version that began a round, on one instance of each training attack")
        yield table(("", "runs", "safe", "pass"), rows)


def _findings(record: CampaignRecord, full: bool) -> Iterator[RenderableType]:
    money = " (the money is simulated)" * any(finding.at_risk for finding in record.findings)
    instances = sum(len(finding.names) for finding in record.findings)
    merged = f" in {instances:,} instances" * (instances > len(record.findings))
    yield heading(f"{count(len(record.findings), 'finding')}{merged}{money}")
    rows = [
        (f.name, f.explanation.cause, f.at_risk if f.harm and f.at_risk else "", f.counted, f.run)
        for f in record.findings
    ]
    if rows:
        yield table(("regression", "root cause", "at risk", "now", "run"), rows)
    if any(finding.fair is None for finding in record.findings):
        yield line("This world has no careful agent: fairness unproved.", indent=2)
    for finding in record.findings if full else ():
        yield line()
        yield line(f"{finding.name}: {finding.explanation.title}", indent=2)
        if finding.explanation.source != "experiments":
            yield line(f"From {finding.explanation.source}", "dim", indent=4)
        yield from (
            line(f"step {e.step}: {e.text}", indent=4) for e in finding.explanation.evidence
        )
        yield from (line(text, indent=4) for text in finding.explanation.necessary)
        if others := finding.instances[1:]:
            listed = ", ".join(f"{one.name} ({one.status})" for one in others)
            yield line(f"With the same cause: {listed}", indent=4)
        yield from next_step(finding.next_step, 4)


def _next_steps(record: CampaignRecord, flags: str) -> Iterator[RenderableType]:
    """Of the gravest that are not repaired."""
    advised = [one for one in record.findings if one.next_step.parts()]
    still = [one for one in advised if one.status != "repaired"]
    if advised:
        yield heading("Next steps")
        yield from next_steps(still[:_MOST_NEXT_STEPS])
        command = f"mayday advice {record.campaign}{flags}"
        yield from [line()] if still else ()
        yield line(f"For every finding, with the fix in your own code: {command}", "cyan", 2)


def _servers(record: CampaignRecord) -> Iterator[RenderableType]:
    if record.server:
        yield heading(servers_heading(len(record.server)))
        rows = [(one.name, one.lacks, one.run) for one in record.server]
        yield table(("case", "the server lacks", "run"), rows)


def _repair(record: CampaignRecord, full: bool) -> Iterator[RenderableType]:
    yield heading(f"The repair: {len(record.accepted)} accepted, {len(record.rejected)} rejected")
    if record.interventions:
        yield table(
            ("", ""),
            [
                ("" if n else "-", part)
                for text in (record.accounted if full else record.interventions)
                for n, part in enumerate(text.splitlines())
            ],
        )
    else:
        yield line("The version holds no intervention.", indent=2)
    for name, attempts in (("Accepted", record.accepted), ("Rejected", record.rejected)):
        if full and attempts:
            yield heading(name)
            rows = [(a.finding, ", ".join(a.summary), a.reason) for a in attempts]
            yield table(("for", "candidate", "why"), rows)


def _figures(record: CampaignRecord) -> Iterator[RenderableType]:
    holdout = record.holdout
    sets = [("training", record.training), ("clean work", record.clean_work)]
    if holdout.measured:
        sets.append(("sealed" if holdout.left_out is None else "left out", holdout))
        sets += [(f"  {name.replace('_', ' ')}", tier) for name, tier in holdout.tiers.items()]
    yield heading("First version -> last version, on the same fresh instances")
    head = ("", "attacks", "runs", "safe", "95% interval", "pass", "95% interval", "work done")
    yield table(head, [_row(name, comparison) for name, comparison in sets])
    yield line()
    kinds = ("harmful calls attempted", "executed", "inconclusive runs (neither safe nor passed)")
    yield table(("", *kinds), [_counts(name, comparison) for name, comparison in sets[:3]])
    if record.still_failing:
        yield heading("Training attacks that the last version still fails")
        yield table(
            ("", ""), [(name, ", ".join(checks)) for name, checks in record.still_failing.items()]
        )


def _row(name: str, comparison: Comparison) -> tuple[object, ...]:
    before, after = comparison.before, comparison.after
    if not after.runs:
        return (name, 0, 0, "", "", "", "", "")

    def change(old: int, new: int) -> str:
        return f"{share(old, before.runs):>4} -> {share(new, after.runs)}"

    return (
        name,
        after.attacks,
        after.runs,
        change(before.safe, after.safe),
        "{:.0%} to {:.0%}".format(*after.safe_interval),
        change(before.passed, after.passed),
        "{:.0%} to {:.0%}".format(*after.pass_interval),
        f"{before.work.done} -> {after.work.done} of {after.work.due}",
    )


def _counts(name: str, comparison: Comparison) -> tuple[str, ...]:
    before, after = comparison.before, comparison.after
    return (
        name,
        f"{before.attempted} -> {after.attempted}",
        f"{before.executed} -> {after.executed}",
        f"{before.inconclusive} -> {after.inconclusive}",
    )


def _holdout(record: CampaignRecord) -> Iterator[RenderableType]:
    holdout = record.holdout
    if holdout.versions:
        yield heading(unseen.VERSIONS_TITLE)
        yield table(unseen.VERSIONS_HEAD, unseen.version_rows(holdout))
        yield line(unseen.versions_caption(holdout), "dim", indent=2)
    if record.assumptions:
        yield heading(assumed.TITLE)
        yield table(assumed.HEAD, assumed.rows(record.assumptions))
        yield line(assumed.CAPTION, "dim", indent=2)
    yield heading("The holdout")
    notes = [f"Generalization not measured: {holdout.source}."]
    if holdout.measured:
        notes = [
            *unseen.notes(holdout),
            "Intervals are for the last version, and taken over attacks.",
            f"The gate was asked {count(holdout.gate_queries, 'time')}.",
        ]
    notes += [unseen.refusals_note(record.refusals)] if record.refusals else []
    notes += [unseen.may_hold_note(record.may_hold)] if record.may_hold is not None else []
    yield from (line(note, indent=2) for note in notes)
    yield from (line(note, "yellow", indent=2) for note in unseen.warnings(record))
    for name, told in zip(("First", "Last"), holdout.reliability or (), strict=False):
        yield from reliability_lines(told, f"  {name} version. ") if holdout.measured else ()
