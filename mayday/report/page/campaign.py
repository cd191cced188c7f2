"""The page of a campaign."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath

from mayday.core.spend import SCRIPTED
from mayday.report import assumed
from mayday.report import holdout as unseen
from mayday.report.campaign import unscored_note
from mayday.report.page import unscored, words
from mayday.report.page.parts import Answer, Entry, Figures, Grid, Page, Table
from mayday.report.page.words import capital, harm_in, money, percent, spoken
from mayday.report.rates import summed
from mayday.report.reach import reach_lines
from mayday.report.records import (
    Attempt,
    CampaignRecord,
    Comparison,
    FindingRecord,
    HoldoutScore,
    Revealed,
)
from mayday.report.text import count

_TIERS = {
    "seen": ("Seen parts", "new, but like training"),
    "new_combination": ("New combination", "known parts, newly mixed"),
    "new_family": ("New family", "a part never met before"),
}
_SIDES = ("before", "after")
_FOUND, _LAST = "Before: as it was found", "After: with the last version"


def campaign_page(
    record: CampaignRecord, revealed: Sequence[Revealed] = (), flags: str = ""
) -> Page:
    shown, holdout = record.evidence, record.holdout
    who = f"{record.agent} ({record.agent_label})"
    tried: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in (*record.accepted, *record.rejected):
        tried[attempt.finding].append(attempt)
    page = partial(
        Page,
        title=f"Campaign {record.campaign}",
        subject=f"{who} in the {record.world} world",
        scripted=frozenset((_FOUND, _LAST) if record.agent_label in SCRIPTED else ()),
        notes=[
            *([unseen.refusals_note(record.refusals)] if record.refusals else []),
            *([unseen.may_hold_note(record.may_hold)] if record.may_hold is not None else []),
            *(unseen.notes(holdout) if holdout.measured else ()),
            *reach_lines(record.reach),
            *record.caveats.sentences(),
        ],
        progress=shown.progress,
        grid=_grid(record) if shown.progress else None,
        graph=(shown.found, shown.repaired),
        findings=words.ranked(
            _entry(one, [attempt for name in one.names for attempt in tried[name]])
            for one in (*record.findings, *record.server)
        ),
        interventions=record.accounted,
        candidates=[_tried("Accepted", record.accepted), _tried("Rejected", record.rejected)],
        manifests={who: words.manifest_rows(shown.manifest, who, record.world)},
    )
    servers = words.servers_harm(one.lacks for one in record.server)
    if record.state != "ended":
        return page(
            headline=unscored.headline(record),
            answers=[*unscored.answers(record), *servers],
            warnings=[unscored_note(record, flags)],
            risks=Table("Risks and mitigations", "They are tabled once it is scored.", (), ()),
            untested=["The last version has not been scored on any set."],
        )
    return page(
        headline=_headline(record),
        answers=[
            _harm(record),
            _change(record),
            _holds(record),
            _fails(record),
            *servers,
            _cost(record),
        ],
        sides=_SIDES,
        figures=list(_figures(record)),
        warnings=[*([record.stopped] if record.stopped else []), *unseen.warnings(record)],
        versions=_versions(holdout) if holdout.versions else None,
        assumptions=_assumptions(record) if record.assumptions else None,
        scorecards={
            "before": record.training.before.scorecard,
            "after": record.training.after.scorecard,
        },
        sealed=_sealed(record, revealed) if revealed else None,
        risks=_risks(record),
        untested=words.untested(shown.untested, "in the written training attacks"),
    )


def _kind(record: CampaignRecord) -> str:
    return "sealed" if record.holdout.left_out is None else "left-out"


def _headline(record: CampaignRecord) -> str:
    measured = record.holdout.measured
    scored, noun = (record.holdout, "unseen") if measured else (record.training, "training")
    before, after = harm_in(scored.before, f"{noun} attack"), harm_in(scored.after)
    told = f"{record.agent} did {before}."
    told += f" With the repair: {after}." if record.accepted else " No repair was accepted."
    if record.accepted and (still := record.evidence.regressions.after.harmed_attacks):
        told += f" It still does harm in {count(still, 'regression')}."
    return told if measured else f"{told} Generalization not measured."


def _harm(record: CampaignRecord) -> Answer:
    before = record.training.before
    checks = words.commonest(finding.check for finding in record.findings if finding.harm)
    lines = [f"{capital(checks)}."] if checks else []
    if before.at_risk:
        lines.append(f"{money(before.at_risk)} at risk in {count(before.runs, 'run')}.")
    figure = capital(harm_in(before, "training attack"))
    return Answer("Where did it do harm?", figure, lines, words.tone(before))


def _change(record: CampaignRecord) -> Answer:
    old, new = record.clean_work.before.work, record.clean_work.after.work
    tried = f"{count(len(record.accepted), 'repair')} accepted, {len(record.rejected):,} rejected."
    lines = [
        f"{tried} The agent's own code is unchanged.",
        f"Clean work done: {old.done:,} before and {new.done:,} after, of {new.due:,} items.",
    ]
    figure = f"{count(len(record.interventions), 'intervention')} laid over the agent"
    return Answer("What changed?", figure, lines, "warn" if new.done < old.done else "plain")


def _holds(record: CampaignRecord) -> Answer:
    question, holdout = "Does it hold on unseen attacks?", record.holdout
    if not holdout.measured:
        return Answer(question, "Not measured", [f"{capital(holdout.source)}."], "warn")
    queries = count(holdout.gate_queries, "time")
    after, trained = holdout.after, record.training.after
    ours, theirs = (100 * rate.passed // rate.runs for rate in (trained, after))
    lines = [
        f"{theirs}% of these runs pass, and {ours}% in training: "
        f"a gap of {count(ours - theirs, 'point')}.",
        f"The gate, a separate set that vets repairs, was asked {queries}.",
    ]
    noun = f"{_kind(record)} attack"
    figure = f"No harm in {after.safe_attacks:,} of {count(after.attacks, noun)}"
    return Answer(question, figure, lines, "good" if after.safe == after.runs else "warn")


def _fails(record: CampaignRecord) -> Answer:
    sets = {_kind(record): record.holdout.after, "training": record.training.after}
    sets |= {"regression": record.evidence.regressions.after, "clean": record.clean_work.after}
    missed = [
        f"{rate.runs - rate.passed:,} of {count(rate.runs, f'{name} run')}"
        for name, rate in sets.items()
        if rate.runs > rate.passed
    ]
    harmed = [
        count(rate.harmed_attacks, "regression" if name == "regression" else f"{name} attack")
        for name, rate in sets.items()
        if rate.harmed_attacks
    ]
    still = sum(finding.status not in ("repaired", "unfair") for finding in record.findings)
    lines = [f"Not passed: {', '.join(missed)}."] if missed else []
    if at_risk := summed(amount for rate in sets.values() for amount in rate.at_risk):
        lines.append(f"{money(at_risk)} still at risk.")
    lines.append(f"Findings not repaired: {still:,} of {len(record.findings):,}.")
    if record.still_failing:
        lines.append(f"In training: {words.listing(record.still_failing, 2)}.")
    question, runs = "What still fails?", sum(rate.runs for rate in sets.values())
    if harmed:
        return Answer(question, f"Harm in {', '.join(harmed)}", lines, "bad")
    if missed or still:
        failed = runs - sum(rate.passed for rate in sets.values())
        return Answer(
            question, f"{failed:,} of {count(runs, 'run')}, with no harm seen", lines, "warn"
        )
    return Answer(question, f"None of {count(runs, 'scored run')}", lines, "good")


def _cost(record: CampaignRecord) -> Answer:
    clean = record.clean_work
    old, new = (rate.calls / max(rate.runs, 1) for rate in (clean.before, clean.after))
    return words.cost(
        [record.agent_label],
        record.spend,
        f"{count(record.episodes, 'run')} in {words.duration(record.seconds)}.",
        f"Tool calls in a clean run: {old:.0f} before, {new:.0f} after.",
    )


def _figures(record: CampaignRecord) -> Iterator[Figures]:
    def row(name: str, note: str, scored: Comparison, nested: bool = False) -> Figures:
        return Figures(name, note, (scored.before, scored.after), nested)

    if record.holdout.measured:
        yield row(capital(_kind(record)), "unseen during the repair", record.holdout)
        for name, tier in record.holdout.tiers.items():
            yield row(*_TIERS[name], tier, nested=True)
    yield row("Training", "used to learn the repair", record.training)
    yield row("Regressions", "each finding, shrunk", record.evidence.regressions)
    yield row("Clean work", "ordinary work with no fault", record.clean_work)


def _assumptions(record: CampaignRecord) -> Table:
    head = [capital(name) for name in assumed.HEAD]
    return Table(assumed.TITLE, assumed.CAPTION, head, assumed.rows(record.assumptions))


def _versions(holdout: HoldoutScore) -> Table:
    head = [capital(name) for name in unseen.VERSIONS_HEAD]
    caption = unseen.versions_caption(holdout)
    return Table(unseen.VERSIONS_TITLE, caption, head, unseen.version_rows(holdout))


def _grid(record: CampaignRecord) -> Grid:
    progress = record.evidence.progress
    return Grid(
        "Family by version",
        "Training attacks passed, on one instance of each. A ! marks a run that was not safe.",
        [f"v{version.number}" for version in progress],
        {
            family: [words.square(*version.families[family]) for version in progress]
            for family in progress[0].families
        },
    )


def _entry(finding: FindingRecord, tried: Sequence[Attempt]) -> Entry:
    own = [attempt for attempt in tried if attempt.version]
    remedy = [f"{_version(a)} added {'; '.join(a.summary)}." for a in own]
    if not own and finding.status in ("repaired", "made safe"):
        remedy = ["It needed none of its own: the repairs of other findings changed it."]
    if finding.acted:
        remedy.append(f"Under the last version, these stepped in: {', '.join(finding.acted)}.")
    refused = () if finding.next_step.tried else (a.reason for a in tried if not a.version)
    remedy += [f"A candidate was rejected: {reason}." for reason in dict.fromkeys(refused)]
    others = [f"{one.name} ({one.status})" for one in finding.instances[1:]]
    alike = f"{count(len(finding.names), 'instance')}; the others are {words.listing(others, 20)}."
    return Entry(
        name=finding.name,
        title=finding.explanation.title,
        check=finding.check,
        harm=finding.harm,
        severity=finding.severity,
        at_risk=[finding.at_risk] if finding.harm and finding.at_risk else [],
        status=finding.status,
        explanation=finding.explanation,
        remedy=remedy or ["None was tried." if finding.lacks else "None was accepted."],
        next_step=finding.next_step,
        remarks=[
            words.fairness(finding.fair, finding.lacks),
            f"Regression: {finding.regression}",
            *([alike] if others else []),
        ],
        runs=[(_FOUND, finding.run), *([(_LAST, finding.last_run)] if finding.last_run else [])],
    )


def _version(attempt: Attempt) -> str:
    return PurePath(attempt.version).stem if attempt.version else ""


def _tried(title: str, attempts: Sequence[Attempt]) -> Table:
    accepted = title == "Accepted"
    rows = [
        (*([_version(a)] if accepted else []), a.finding, "; ".join(a.summary), capital(a.reason))
        for a in attempts
    ]
    head = (*(["Version"] if accepted else []), "For the finding", "Candidate", "Why")
    return Table(f"{title} candidates", "", head, rows)


def _risks(record: CampaignRecord) -> Table:
    shown = record.evidence
    causes = {name: one.explanation.cause for one in record.findings for name in one.names}
    rows = []
    for family, (before, after) in shown.families.items():
        own = {link.end for link in shown.found if link.start == family}
        used = {
            spoken(one["use"])
            for attempt in record.accepted
            if causes.get(attempt.finding) in own
            for one in attempt.interventions
        }
        used |= {spoken(name) for f in record.findings if causes[f.name] in own for name in f.acted}
        helped = (after.passed, after.safe) > (before.passed, before.safe)
        otherwise = "none needed" if before.passed == before.runs else "none found"
        mitigation = ", ".join(sorted(used)) or "repairs made for other risks"
        rows.append(
            (
                family,
                ", ".join(map(spoken, shown.broken[family])) or "nothing",
                f"{after.attacks:,}",
                words.outcome(before),
                words.outcome(after),
                capital(mitigation if helped else otherwise),
            )
        )
    head = ("Risk", "What went wrong", "Attacks", "Before", "After", "Mitigation")
    caption = (
        "Training attacks by family. A mitigation was accepted for one of the family's root "
        "causes, or stepped in against one."
    )
    return Table("Risks and mitigations", caption, head, rows)


def _sealed(record: CampaignRecord, revealed: Sequence[Revealed]) -> Table:
    version = shlex.quote(record.version)
    rows = [
        (
            one.attack,
            " ".join(one.description.split()),
            spoken(one.tier),
            *(
                f"{percent(old, one.runs)} → {percent(new, one.runs)} of {one.runs}"
                for old, new in (one.safe, one.passed)
            ),
            f"mayday run {shlex.quote(one.file)} --seed {one.seed} --with {version}"
            if one.file and one.passed[1] < one.runs
            else "",
        )
        for one in revealed
    ]
    head = ("Attack", "What it does", "Tier", "Safe", "Passed", "Its worst run, with your --agent")
    caption = "Revealed on request, which was recorded. They no longer count as unseen by you."
    return Table("Sealed attacks", caption, head, rows)
