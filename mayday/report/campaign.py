"""The report of a campaign, for a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from mayday.report import summary, tables
from mayday.report.findings import listed_findings, other_instances
from mayday.report.next_step import next_step, next_steps
from mayday.report.records import CampaignRecord
from mayday.report.terminal import first_screen, titled_table
from mayday.report.text import count, heading, line, servers_heading, table, to_copy

_MOST_NEXT_STEPS = 3


def campaign_report(record: CampaignRecord, full: bool, flags: str = "") -> RenderableType:
    who = f"{record.agent} ({record.agent_label})"
    resume = summary.resume_command(record)
    cards = summary.cards(record, listed_findings(record))
    return Group(
        line(
            f"Campaign {record.campaign}: {who} in the {record.world} world, seed {record.seed}",
            "bold",
        ),
        *_findings(record, full),
        *_servers(record),
        *([] if full else _next_steps(record, flags)),
        *_repair(record, full),
        *(_figures(record) if record.state == "ended" else _so_far(record)),
        heading("About these figures"),
        *(line(note, indent=2) for note in tables.notes(record)),
        *record.caveats.lines(),
        *first_screen(summary.headline(record), cards, flags),
        line(),
        *(line(note, "yellow") for note in tables.warnings(record)),
        *([to_copy(f"Go on with: {resume}{flags}")] if resume else []),
        to_copy(f"Version: {record.version}"),
        to_copy(f"Report:  {record.report}"),
    )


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
    for finding in record.findings if full else ():
        yield line()
        yield line(f"{finding.name}: {finding.explanation.title}", indent=2)
        if finding.explanation.source != "experiments":
            yield line(f"From {finding.explanation.source}", "dim", indent=4)
        yield from (
            line(f"step {e.step}: {e.text}", indent=4) for e in finding.explanation.evidence
        )
        yield from (line(text, indent=4) for text in finding.explanation.necessary)
        yield from (line(text, indent=4) for text in other_instances(finding))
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
        yield to_copy(f"For every finding, with the fix in your own code: {command}", 2)


def _servers(record: CampaignRecord) -> Iterator[RenderableType]:
    if record.server:
        yield heading(servers_heading(len(record.server)))
        rows = [(one.name, one.lacks, one.run) for one in record.server]
        yield table(("case", "the server lacks", "run"), rows)


def _repair(record: CampaignRecord, full: bool) -> Iterator[RenderableType]:
    yield heading("The repair")
    rows = [
        ("" if place else name or "-", part)
        for name, text in tables.interventions(record, full)
        for place, part in enumerate(text.splitlines())
    ]
    yield table(("", ""), rows) if rows else line("The version holds no intervention.", indent=2)
    for tried in tables.candidates(record) if full else ():
        yield from titled_table(tried) if tried.rows else ()


def _figures(record: CampaignRecord) -> Iterator[RenderableType]:
    for one in (tables.figure_table(list(tables.figures(record))), *tables.tables(record)):
        yield from titled_table(one)
    if record.still_failing:
        yield heading("Training attacks that the last version still fails")
        yield table(
            ("", ""), [(name, ", ".join(checks)) for name, checks in record.still_failing.items()]
        )
