"""The page of a hunt."""

from collections.abc import Sequence

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack
from mayday.attack.parts import fault_part
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.world import World
from mayday.interventions.version import Version
from mayday.report import words
from mayday.report.hunt import Cell, HuntFinding, HuntRecord, effort, first_seen, reach, statement
from mayday.report.manifest import manifest
from mayday.report.page.parts import Grid, Page, Square
from mayday.report.parts import Anchor, Card, ListedFinding, NamedRun, TextTable
from mayday.report.rates import summed
from mayday.report.records import status_apart
from mayday.report.risks import beyond
from mayday.report.text import count
from mayday.report.words import capital, spoken


def hunt_page(lab: Lab, version: Version | None, record: HuntRecord, spend: Spend) -> Page:
    world = lab.world
    clean = lab.spec(Case(Attack({"id": "clean work", "setup": world.clean_setup}), 0), version)
    tested = manifest(world, lab.pool.models.stamped(clean), [], f"all drawn from {record.seed}")
    who, findings = f"{record.agent} ({record.agent_label})", record.findings
    harmful = sum(finding.harm for finding in findings)
    found = f"{count(len(findings), 'way')} to fail, {harmful:,} of them harmful"
    agent = "the repaired agent" if version and version.interventions else "the bare agent"
    listed = words.ranked(
        _listed(finding, agent, record.agent_label in SCRIPTED)
        for finding in (*findings, *record.server, *record.unfair)
    )
    fired = [(cell.kind, cell.tool) for cell in record.coverage]
    return Page(
        title="Hunt",
        subject=f"{who} in the {record.world} world",
        headline=f"A search of {count(record.episodes, 'run')} of {record.agent} found "
        f"{found if findings else 'no failure that it could pin on the agent'}.",
        answers=[
            _left(record, listed),
            _harm(record),
            *words.servers_harm(finding.lacks for finding in record.server),
            Card(
                "How far did the search go?",
                f"{count(len(fired), 'pair')} of fault and tool",
                [statement(record) or "No depth of the systematic search was wholly survived."],
            ),
            words.cost([record.agent_label], spend, f"{effort(record)}."),
        ],
        notes=list(reach(record)),
        grid=_coverage(world, record.coverage) if fired else None,
        findings=listed,
        interventions=words.named_interventions(version),
        risks=_risks(listed),
        untested=words.untested(beyond(world, fired), "in this hunt"),
        manifests={who: words.manifest_rows(tested, who, record.world)},
    )


def _doubts(record: HuntRecord) -> int:
    return sum(record.inconclusive.values()) + record.unrepeated + len(record.unfair)


def _harm(record: HuntRecord) -> Card:
    question, harmful = "Where did it do harm?", [one for one in record.findings if one.harm]
    if not harmful and record.server:
        return Card(question, "No harm of its own was shown", ["See the server's."], "warn")
    if not harmful and (_doubts(record) or not record.coverage):
        return Card(question, "No harm was shown", ["Some of the search is in doubt."], "warn")
    if not harmful:
        return Card(question, f"No harm found in {count(record.episodes, 'run')}", [], "good")
    lines = [f"{capital(words.commonest(finding.check for finding in harmful))}."]
    if at_risk := summed(finding.at_risk for finding in harmful if finding.at_risk):
        lines.append(f"{words.money(at_risk)} at risk, in one run of each.")
    return Card(question, f"Harm in {count(len(harmful), 'finding')}", lines, "bad")


def _left(record: HuntRecord, listed: Sequence[ListedFinding]) -> Card:
    counts = {
        "Failed runs that did not fail again": record.unrepeated,
        "Inconclusive runs": sum(record.inconclusive.values()),
    }
    shown, lines = words.unrepaired(listed)
    lines.append("A hunt repairs nothing, and scores no holdout.")
    lines += [f"{name}: {number:,}." for name, number in counts.items() if number]
    figure = count(len(record.findings), "open finding")
    if record.findings:
        return Card(words.FAILS, figure, lines, "bad", findings=shown)
    return Card(words.FAILS, figure, lines, "warn" if _doubts(record) else "plain")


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


def _listed(finding: HuntFinding, agent: str, scripted: bool) -> ListedFinding:
    return ListedFinding(
        name=finding.name,
        title=finding.explanation.title,
        check=finding.check,
        harm=finding.harm,
        severity=finding.severity,
        at_risk=[finding.at_risk] if finding.at_risk else [],
        status=status_apart(finding.fair, finding.lacks) or "open",
        still=words.sentence(finding.message),
        source=f"A hunt found it in {agent}, {first_seen(finding)}.",
        faults=list(dict.fromkeys(map(fault_part, finding.faults))),
        terms=finding.forms,
        explanation=finding.explanation,
        next_step=finding.next_step,
        remarks=[words.fairness(finding.fair, finding.lacks)],
        regression=finding.attack,
        runs=[NamedRun("The shrunk run", finding.run, scripted)],
    )


def _risks(listed: Sequence[ListedFinding]) -> TextTable:
    rows = [
        (
            Anchor(f"{capital(spoken(one.check))} ({one.severity})", one.address),
            one.title,
            words.listing(one.terms),
            f"{capital(one.status)}: {'harm' if one.harm else 'failed with no harm'}",
            f"None yet. {one.next_step.first}".strip(),
        )
        for one in listed
    ]
    head = ("Risk", "What went wrong", "Attacks", "Result", "Mitigation")
    return TextTable("Risks and mitigations", "One row for each finding.", head, rows)
