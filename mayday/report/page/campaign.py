"""The page of a campaign."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from mayday.report import summary, tables, words
from mayday.report.findings import listed_findings
from mayday.report.page import risks
from mayday.report.page.parts import Grid, Page, square
from mayday.report.records import CampaignRecord, Revealed


def campaign_page(
    record: CampaignRecord, revealed: Sequence[Revealed] = (), flags: str = ""
) -> Page:
    """`flags` is what a printed command needs, in order to find the home."""
    shown, findings = record.evidence, listed_findings(record)
    who = f"{record.agent} ({record.agent_label})"
    page = partial(
        Page,
        title=f"Campaign {record.campaign}",
        subject=f"{who} in the {record.world} world",
        date=record.date or record.as_of or f"reported on {words.today()}",
        headline=summary.headline(record),
        answers=summary.cards(record, findings),
        warnings=tables.warnings(record),
        resume=summary.resume_command(record),
        notes=[*tables.notes(record), *record.caveats.sentences()],
        progress=shown.progress,
        grid=_grid(record) if shown.progress else None,
        graph=(shown.found, shown.repaired),
        memory=shlex.join(["mayday", "memory", *record.run_options[:2]]),
        findings=findings,
        version=record.version,
        interventions=tables.interventions(record, full=True),
        candidates=tables.candidates(record),
        risks=risks.risks(record, findings),
        attacks=risks.attacks(record),
        manifests={who: words.manifest_rows(shown.manifest, who, record.world)},
        home=PurePath(record.report).parent.parent.parent.as_posix(),
    )
    if record.state != "ended":
        return page(untested=["The last version has not been scored on any set."])
    sides = ("given" if record.has_base else "before", "after")
    scored = (record.training.before, record.training.after)
    is_sealed = record.holdout.measured and record.holdout.left_out is None
    return page(
        sides=sides,
        figures=list(tables.figures(record)),
        tables=list(tables.tables(record)),
        scorecards={side: rate.scorecard for side, rate in zip(sides, scored, strict=True)},
        sealed=tables.sealed_table(record, revealed, flags) if revealed else None,
        reveal=f"mayday report {record.campaign} --reveal" if is_sealed else "",
        untested=words.untested(shown.untested, "in the written training attacks"),
    )


def _grid(record: CampaignRecord) -> Grid:
    progress = record.evidence.progress
    return Grid(
        "Family by version",
        "Training attacks passed, on one instance of each. A ! marks a run that was not safe.",
        [f"v{version.number}" for version in progress],
        {
            family: [square(*version.families[family]) for version in progress]
            for family in progress[0].families
        },
    )
