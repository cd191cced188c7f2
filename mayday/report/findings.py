"""A campaign's findings in words: what goes wrong, what found it, and what was done about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from mayday.core.spend import SCRIPTED
from mayday.report import words
from mayday.report.parts import ListedFinding, NamedRun
from mayday.report.records import Attempt, CampaignRecord, FindingRecord, RunOutcome
from mayday.report.text import count

_CLEAN_WORK = "clean work"


def listed_findings(record: CampaignRecord) -> list[ListedFinding]:
    tried: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in (*record.accepted, *record.rejected):
        tried[attempt.finding].append(attempt)
    return words.ranked(
        _listed(record, one, [attempt for name in one.names for attempt in tried[name]])
        for one in (*record.findings, *record.server)
    )


def still_harms(finding: FindingRecord) -> bool:
    """Whether the last version does harm in it that the agent is blamed for."""
    if finding.status != "open":
        return False
    last = finding.history and finding.history.last
    return last.harmed if last else finding.harm


def check_now(finding: FindingRecord) -> str:
    last = finding.history and finding.history.last
    return (last and last.check) or finding.check


def version_name(attempt: Attempt) -> str:
    return PurePath(attempt.version).stem if attempt.version else ""


def other_instances(finding: FindingRecord) -> list[str]:
    others = [f"{one.name} ({one.status})" for one in finding.instances[1:]]
    return [f"With the same cause: {words.listing(others, 20)}."] if others else []


def _listed(
    record: CampaignRecord, finding: FindingRecord, tried: Sequence[Attempt]
) -> ListedFinding:
    history, runs = finding.history, _runs(finding, record.agent_label in SCRIPTED)
    found = next(run for run in runs if run.id == finding.run)
    return ListedFinding(
        name=finding.name,
        title=finding.explanation.title,
        check=finding.check,
        harm=finding.harm or still_harms(finding),
        severity=finding.severity,
        at_risk=[finding.at_risk] if finding.harm and finding.at_risk else [],
        status=finding.status,
        still=_still(finding),
        source=_source(finding),
        attack=history.description if history else "",
        faults=history.faults if history else (),
        terms=[*finding.names, *finding.acted, *(history.terms if history else ())],
        explanation=finding.explanation,
        remedy=list(_remedy(finding, tried)),
        next_step=finding.next_step,
        remarks=[words.fairness(finding.fair, finding.lacks), *other_instances(finding)],
        regression=finding.regression,
        runs=[runs[0], runs[-1]] if len(runs) > 1 else runs,
        found=found,
    )


def _runs(finding: FindingRecord, scripted: bool) -> list[NamedRun]:
    """Each once, oldest version first. Only a run with no intervention is called "Before"."""
    history = finding.history
    found, bare, last = (history.found, history.bare, history.last) if history else (None,) * 3

    def heading(run: RunOutcome | None, otherwise: str) -> str:
        return "Before: the bare agent" if run and not run.interventions else otherwise

    under = f", with {count(found.interventions, 'intervention')}" if found else ""
    named = {finding.bare_run: heading(bare, "With the given version")} if finding.bare_run else {}
    named[finding.run] = heading(found, f"As it was found{under}")
    if finding.last_run and (not last or last.interventions):
        named[finding.last_run] = "After: with the last version"
    return [NamedRun(title, run, scripted) for run, title in named.items()]


def _still(finding: FindingRecord) -> str:
    if finding.status == "repaired":
        return ""
    history = finding.history
    if history and history.last:
        lead = "No harm is left, but it still fails: " * (finding.status == "made safe")
        return words.sentence(f"{lead}{history.last.message or 'It passed in the last run'}")
    if finding.status in ("made safe", "inconclusive"):  # the run that showed so is not stored
        return "It does not pass yet, though no harm was seen under the latest version."
    return words.sentence(history.found.message) if history else finding.explanation.title


def _source(finding: FindingRecord) -> str:
    if not (history := finding.history):
        return ""
    finder = "A hunt" if history.hunted else f"The attack {history.attack}"
    if history.attack == _CLEAN_WORK:
        finder = "Ordinary work"
    agent = "the repaired agent" if history.found.interventions else "the bare agent"
    told = f"{finder} found it in {agent}{words.with_faults(history.faults)}."
    if not (bare := history.bare) or bare.interventions or bare.verdict == "inconclusive":
        return told
    if bare.verdict == "pass":
        return f"{told} The bare agent passes there, so the repair brought this in."
    if history.found.harmed and not bare.harmed:
        return f"{told} The bare agent fails there with no harm, so the repair made it worse."
    return f"{told} The bare agent {'does harm' if bare.harmed else 'fails'} there too."


def _remedy(finding: FindingRecord, tried: Sequence[Attempt]) -> Iterator[str]:
    own = [attempt for attempt in tried if attempt.version]
    yield from (f"{version_name(one)} added {'; '.join(one.summary)}." for one in own)
    if not own and finding.status in ("repaired", "made safe"):
        yield "It needed none of its own: the repairs of other findings changed it."
    elif not own:
        yield "None was tried." if finding.lacks else "None was accepted for it."
    if finding.acted:
        yield f"Under the last version, these stepped in: {', '.join(finding.acted)}."
    refused = () if finding.next_step.tried else (a.reason for a in tried if not a.version)
    yield from (f"A candidate was rejected: {reason}." for reason in dict.fromkeys(refused))
