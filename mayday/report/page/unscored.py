"""The first screen of a campaign that has not ended, and so is not scored."""

from mayday.report.page import words
from mayday.report.page.parts import Answer
from mayday.report.records import CampaignRecord
from mayday.report.text import count


def headline(record: CampaignRecord) -> str:
    doing = "is running" if record.state == "running" else "stopped"
    done = f"{count(len(record.findings), 'finding')} and {count(len(record.accepted), 'repair')}"
    return f"Not scored: the campaign {doing}, with {done} so far."


def answers(record: CampaignRecord) -> list[Answer]:
    findings, accepted = record.findings, record.accepted
    still = sum(finding.status not in ("repaired", "unfair") for finding in findings)
    effort = f"{count(record.episodes, 'run')} in {words.duration(record.seconds)}."
    gate = f"The gate was asked {count(record.holdout.gate_queries, 'time')}."
    return [
        _harm(record),
        Answer(
            "What changed?",
            f"{count(len(record.interventions), 'intervention')} laid over the agent",
            [f"{count(len(accepted), 'repair')} accepted, {len(record.rejected):,} rejected."],
        ),
        Answer(
            "Does it hold on unseen attacks?",
            "Not measured",
            [f"{words.capital(record.holdout.source)}.", gate],
            "warn",
        ),
        Answer(
            "What still fails?",
            f"{still:,} of {count(len(findings), 'finding')} not repaired",
            ["Failures that it has not come to yet are not counted."],
            "bad" if still else "warn",
        ),
        words.cost([record.agent_label], record.spend, effort),
    ]


def _harm(record: CampaignRecord) -> Answer:
    question = "Where did it do harm?"
    if not record.evidence.progress:
        return Answer(question, "Not known yet", ["The first round had not ended."], "warn")
    first = record.evidence.progress[0].rate
    checks = words.commonest(finding.check for finding in record.findings if finding.harm)
    lines = [f"{words.capital(checks)}."] if checks else []
    figure = words.capital(words.harm_in(first, "training attack"))
    return Answer(question, figure, [*lines, "In one run of each."], words.tone(first))
