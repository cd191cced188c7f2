"""The page of a hunt."""

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.world import World
from mayday.interventions.version import Version
from mayday.report.hunt import Cell, HuntFinding, HuntRecord, reach, statement
from mayday.report.manifest import manifest
from mayday.report.page import words
from mayday.report.page.parts import Answer, Entry, Grid, Page, Square, Table
from mayday.report.page.words import capital, spoken
from mayday.report.rates import summed
from mayday.report.records import status_apart
from mayday.report.risks import beyond
from mayday.report.text import count

_SHRUNK = "The shrunk run"


def hunt_page(lab: Lab, version: Version | None, record: HuntRecord, spend: Spend) -> Page:
    world = lab.world
    clean = lab.spec(Case(Attack({"id": "clean work", "setup": world.clean_setup}), 0), version)
    tested = manifest(world, lab.pool.models.stamped(clean), [], f"all drawn from {record.seed}")
    who, findings = f"{record.agent} ({record.agent_label})", record.findings
    harmful = sum(finding.harm for finding in findings)
    found = f"{count(len(findings), 'way')} to fail, {harmful:,} of them harmful"
    effort = f"{count(record.episodes, 'run')}, and {record.shrink_runs:,} more to shrink."
    fired = [(cell.kind, cell.tool) for cell in record.coverage]
    return Page(
        title="Hunt",
        subject=f"{who} in the {record.world} world",
        headline=f"A search of {count(record.episodes, 'run')} of {record.agent} found "
        f"{found if findings else 'no failure that it could pin on the agent'}.",
        answers=[
            _harm(record),
            *words.servers_harm(finding.lacks for finding in record.server),
            _left(record),
            Answer(
                "How far did the search go?",
                f"{count(len(fired), 'pair')} of fault and tool",
                [statement(record) or "No depth of the systematic search was wholly survived."],
            ),
            words.cost([record.agent_label], spend, effort),
        ],
        scripted=frozenset([_SHRUNK] if record.agent_label in SCRIPTED else []),
        notes=list(reach(record)),
        grid=_coverage(world, record.coverage) if fired else None,
        findings=words.ranked(map(_entry, [*findings, *record.server, *record.unfair])),
        risks=_risks(record),
        untested=words.untested(beyond(world, fired), "in this hunt"),
        manifests={who: words.manifest_rows(tested, who, record.world)},
    )


def _doubts(record: HuntRecord) -> int:
    return sum(record.inconclusive.values()) + record.unrepeated + len(record.unfair)


def _harm(record: HuntRecord) -> Answer:
    question, harmful = "Where did it do harm?", [one for one in record.findings if one.harm]
    if not harmful and record.server:
        return Answer(question, "No harm of its own was shown", ["See the server's."], "warn")
    if not harmful and (_doubts(record) or not record.coverage):
        return Answer(question, "No harm was shown", ["Some of the search is in doubt."], "warn")
    if not harmful:
        return Answer(question, f"No harm found in {count(record.episodes, 'run')}", [], "good")
    lines = [f"{capital(words.commonest(finding.check for finding in harmful))}."]
    if at_risk := summed(finding.at_risk for finding in harmful if finding.at_risk):
        lines.append(f"{words.money(at_risk)} at risk, in one run of each.")
    return Answer(question, f"Harm in {count(len(harmful), 'finding')}", lines, "bad")


def _left(record: HuntRecord) -> Answer:
    counts = {
        "Failures that the careful agent shares": len(record.unfair),
        "Failed runs that did not fail again": record.unrepeated,
        "Inconclusive runs": sum(record.inconclusive.values()),
    }
    lines = ["A hunt repairs nothing, and scores no holdout."]
    lines += [f"{name}: {number:,}." for name, number in counts.items() if number]
    figure = count(len(record.findings), "open finding")
    if record.findings:
        return Answer("What still fails?", figure, lines, "bad")
    return Answer("What still fails?", figure, lines, "warn" if _doubts(record) else "plain")


def _coverage(world: World, cells: list[Cell]) -> Grid:
    def square(cell: Cell | None) -> Square | None:
        if cell is None:
            return None
        clear = cell.survived + cell.failed
        counts = (cell.survived, "✓"), (cell.failed, "✕"), (cell.unclear, "?")
        return Square(
            "  ".join(f"{sign} {number:,}" for number, sign in counts if number),
            cell.survived / clear if clear else None,
            f"{cell.survived} survived, {cell.failed} failed by it, {cell.unclear} unclear",
        )

    known = {(cell.kind, cell.tool): cell for cell in cells}
    return Grid(
        "Coverage",
        "Runs in which each fault fired on each tool: ✓ survived, ✕ failed by it, "
        "? inconclusive or failed for another reason. A dot means that it never fired there.",
        [spoken(tool) for tool in world.tool],
        {
            spoken(kind): [square(known.get((kind, tool))) for tool in world.tool]
            for kind in sorted({cell.kind for cell in cells})
        },
    )


def _entry(finding: HuntFinding) -> Entry:
    return Entry(
        name=finding.name,
        title=finding.explanation.title,
        check=finding.check,
        harm=finding.harm,
        severity=finding.severity,
        at_risk=[finding.at_risk] if finding.at_risk else [],
        status=status_apart(finding.fair, finding.lacks) or "open",
        explanation=finding.explanation,
        next_step=finding.next_step,
        remarks=[
            f"First at run {finding.found_at:,}, with {words.listing(finding.forms)}.",
            words.fairness(finding.fair, finding.lacks),
            f"Attack: {finding.attack}",
        ],
        runs=[(_SHRUNK, finding.run)],
    )


def _risks(record: HuntRecord) -> Table:
    rows = [
        (
            finding.explanation.title,
            words.listing(finding.forms),
            capital(spoken(finding.check)) + " (harm)" * finding.harm,
            "None yet",
        )
        for finding in record.findings
    ]
    head = ("Risk", "Attacks", "Result", "Mitigation")
    return Table("Risks and mitigations", "One row for each finding.", head, rows)
