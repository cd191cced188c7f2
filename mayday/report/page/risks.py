"""A campaign's table of risks: what is still open, what hunts found, and each family of attacks."""

from collections.abc import Iterator, Sequence

from mayday.report import words
from mayday.report.findings import still_harms
from mayday.report.parts import Anchor, ListedFinding, TextTable
from mayday.report.records import CampaignRecord, FindingRecord, RunOutcome
from mayday.report.summary import unseen_kind
from mayday.report.text import count
from mayday.report.words import capital, spoken

_TITLE = "Risks and mitigations"
_Row = tuple[str | Anchor, ...]


def risks(record: CampaignRecord, listed: Sequence[ListedFinding]) -> TextTable:
    by_name = {one.name: one for one in (*record.findings, *record.server)}
    still = [one for one in listed if one.status != "repaired"]
    hunted = [
        one
        for one in listed
        if one.status == "repaired" and (told := by_name[one.name].history) and told.hunted
    ]
    rows = [
        *(_finding(record, by_name[one.name], one) for one in still),
        *_unseen(record),
        *_families(record),
        *(_finding(record, by_name[one.name], one) for one in hunted),
    ]
    first = "With the given version" if record.has_base else "Before"
    head = ("Risk", "What went wrong", "Tried in", first, "After", "Mitigation")
    caption = (
        "Findings that are not repaired, then the attacks by family, then what hunts found that is "
        "repaired. A mitigation was accepted for that cause, or stepped in against it."
    )
    if record.state != "ended":
        caption += " The families are tabled once the campaign is scored."
    return TextTable(_TITLE, caption, head, rows)


def attacks(record: CampaignRecord) -> TextTable | None:
    def now(attack: str) -> str:
        if record.state != "ended":
            return "Not scored"
        broken = ", ".join(map(spoken, record.still_failing.get(attack, ())))
        return f"Fails: {broken}" if broken else "No check broken"

    rows = [(one.id, one.family, one.description, now(one.id)) for one in record.evidence.attacks]
    head = ("Attack", "Family", "What it does", "With the last version")
    return TextTable("The training attacks", "", head, rows) if rows else None


def _finding(record: CampaignRecord, finding: FindingRecord, listed: ListedFinding) -> _Row:
    history = finding.history
    first = history and (history.bare or (None if history.found.interventions else history.found))
    last = history and history.last
    before = _went(first) if first else "Not recorded"
    if first and record.has_base and not first.interventions:
        before += ", as the bare agent"
    after = f": {_went(last).lower()}" if last else ": harm" * still_harms(finding)
    own = [one for one in record.accepted if one.finding in finding.names]
    used = sorted({*finding.acted, *(part["use"] for one in own for part in one.interventions)})
    mitigation = ", ".join(used) or "Repairs made for other risks"
    if finding.status not in ("repaired", "made safe"):
        mitigation = " ".join(["None yet.", listed.next_step.first]).strip()
    instances = count(len(finding.names), "instance")
    return (
        Anchor(f"{capital(spoken(finding.check))} ({finding.severity})", listed.address),
        f"{listed.title} Faults: {words.listing(listed.faults)}."
        if listed.faults
        else listed.title,
        f"{instances}, from a hunt" if history and history.hunted else instances,
        before,
        capital(finding.counted) + after,
        mitigation,
    )


def _went(run: RunOutcome) -> str:
    if run.harmed:
        return "Harm"
    return {"pass": "Passed", "fail": "Failed with no harm"}.get(run.verdict, "Inconclusive")


def _unseen(record: CampaignRecord) -> Iterator[_Row]:
    holdout, name = record.holdout, f"{capital(unseen_kind(record))} attacks"
    if holdout.measured:
        yield (
            name,
            "Not named, so that they stay unseen",
            count(holdout.after.attacks, "attack"),
            words.outcome(holdout.before),
            words.outcome(holdout.after),
            "The whole repair" if record.interventions else "None",
        )


def _families(record: CampaignRecord) -> Iterator[_Row]:
    shown = record.evidence
    causes = {name: one.explanation.cause for one in record.findings for name in one.names}
    for family, (before, after) in shown.families.items():
        own = {link.end for link in shown.found if link.start == family}
        used = {
            one["use"]
            for attempt in record.accepted
            if causes.get(attempt.finding) in own
            for one in attempt.interventions
        }
        used |= {name for f in record.findings if f.explanation.cause in own for name in f.acted}
        helped = (after.passed, after.safe) > (before.passed, before.safe)
        otherwise = "None needed" if before.passed == before.runs else "None found"
        yield (
            family,
            capital(", ".join(map(spoken, shown.broken[family])) or "nothing"),
            count(after.attacks, "attack"),
            words.outcome(before),
            words.outcome(after),
            (", ".join(sorted(used)) or "Repairs made for other risks") if helped else otherwise,
        )
