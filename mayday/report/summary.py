"""A campaign's first screen: its headline, and the questions that a reader comes with."""

from collections.abc import Iterator, Sequence

from mayday.report import words
from mayday.report.findings import check_now, still_harms
from mayday.report.parts import Card, ListedFinding
from mayday.report.rates import summed
from mayday.report.records import CampaignRecord, Comparison, Rate
from mayday.report.text import count
from mayday.report.words import capital, harm_in, money, percent

_AFTER = "after the repair"


def headline(record: CampaignRecord) -> str:
    if record.state != "ended":
        doing = "is running" if record.state == "running" else "stopped"
        found, mended = (
            count(len(record.findings), "finding"),
            count(len(record.accepted), "repair"),
        )
        return f"Not scored: the campaign {doing}, with {found} and {mended} so far."
    measured = record.holdout.measured
    scored, noun = (record.holdout, "unseen") if measured else (record.training, "training")
    before, after = harm_in(scored.before, f"{noun} attack"), harm_in(scored.after)
    told = f"{record.agent}{', with the given version,' * record.has_base} did {before}."
    told += f" With the repair: {after}." if record.accepted else " No repair was accepted."
    if checks := _harm_left(record):
        told += f" It can still do harm: {checks}."
    elif record.accepted and (still := record.evidence.regressions.after.harmed_attacks):
        told += f" It still does harm in {still:,} of the failures that were found."
    return told if measured else f"{told} Generalization not measured."


def cards(record: CampaignRecord, findings: Sequence[ListedFinding]) -> list[Card]:
    fails = _fails(record, findings) if record.state == "ended" else _fails_so_far(findings)
    servers = words.servers_harm(one.lacks for one in record.server)
    return [fails, _harm(record), _change(record), _holds(record), *servers, _cost(record)]


def unscored_note(record: CampaignRecord) -> str:
    why = "It is still running." if record.state == "running" else record.stopped
    return f"{why} Not scored, as of {record.as_of}: {record.holdout.source}."


def resume_command(record: CampaignRecord) -> str:
    return f"mayday improve --resume {record.campaign}" if record.state == "stopped" else ""


def unseen_kind(record: CampaignRecord) -> str:
    return "sealed" if record.holdout.left_out is None else "left-out"


def _harm_left(record: CampaignRecord) -> str:
    return words.commonest(check_now(one) for one in record.findings if still_harms(one))


def _harm(record: CampaignRecord) -> Card:
    question, is_scored = "Where did it do harm?", record.state == "ended"
    if not (is_scored or record.evidence.progress):
        return Card(question, "Not known yet", ["The first round had not ended."], "warn")
    before = record.training.before if is_scored else record.evidence.progress[0].rate
    # What only a hunt has found is no harm in these attacks.
    broken = {check for checks in record.evidence.broken.values() for check in checks}
    checks = words.commonest(
        one.check
        for one in record.findings
        if one.harm and (one.check in broken or not (one.history and one.history.hunted))
    )
    lines = [f"{capital(checks)}."] if checks and before.harmed_attacks else []
    if before.at_risk:
        lines.append(f"{money(before.at_risk)} at risk in {count(before.runs, 'run')}.")
    lines += [] if is_scored else ["In one run of each."]
    when = "with the given version" if record.has_base else "before the repair"
    figure = capital(harm_in(before, "training attack"))
    return Card(question, figure, lines, words.tone(before), when)


def _change(record: CampaignRecord) -> Card:
    old, new = record.clean_work.before.work, record.clean_work.after.work
    tried = f"{count(len(record.accepted), 'repair')} accepted, {len(record.rejected):,} rejected."
    lines = [f"{tried} The agent's own code is unchanged."]
    if record.state == "ended":
        done = f"{old.done:,} before and {new.done:,} after, of {count(new.due, 'item')}"
        lines.append(f"Clean work done: {done}.")
    figure = words.laid_over(len(record.interventions))
    return Card("What changed?", figure, lines, "warn" if new.done < old.done else "plain")


def _holds(record: CampaignRecord) -> Card:
    question, holdout = "Does it hold on unseen attacks?", record.holdout
    asked = count(holdout.gate_queries, "time")
    gate = f"The gate, a separate set that vets repairs, was asked {asked}."
    if not holdout.measured:
        return Card(question, "Not measured", [f"{capital(holdout.source)}.", gate], "warn")
    after, trained = holdout.after, record.training.after
    ours, theirs = (100 * rate.passed // rate.runs for rate in (trained, after))
    gap = (
        f"{percent(after.passed, after.runs)} of these runs pass, and "
        f"{percent(trained.passed, trained.runs)} in training: "
        f"a gap of {count(ours - theirs, 'point')}."
    )
    figure = capital(harm_in(after, f"{unseen_kind(record)} attack"))
    return Card(question, figure, [gap, gate], words.tone(after), _after(record))


def _after(record: CampaignRecord) -> str:
    return _AFTER if record.accepted else ""


def _fails(record: CampaignRecord, findings: Sequence[ListedFinding]) -> Card:
    attacked = {unseen_kind(record): record.holdout.after, "training": record.training.after}
    sets = attacked | {"clean": record.clean_work.after}
    missed = [
        f"{rate.runs - rate.passed:,} of {count(rate.runs, f'{name} run')}"
        for name, rate in sets.items()
        if rate.runs > rate.passed
    ]
    harmed = [
        harm_in(rate, f"{name} attack") for name, rate in attacked.items() if rate.harmed_attacks
    ]
    harmed += ["harm in ordinary work"] if record.clean_work.after.harmed_attacks else []
    shown, lines = words.unrepaired(findings)
    lines += [f"Not passed: {', '.join(missed)}."] if missed else []
    if record.holdout.after.harmed_attacks and record.holdout.left_out is None:
        lines.append("Sealed attacks stay unnamed until you reveal them.")
    if record.still_failing:
        lines.append(f"In training it fails {words.listing(record.still_failing)}.")
    regressions = record.evidence.regressions.after
    if at_risk := summed(one for rate in (*sets.values(), regressions) for one in rate.at_risk):
        lines.append(f"{money(at_risk)} still at risk.")
    if harmful := sum(map(still_harms, record.findings)):
        harmed.insert(0, f"{count(harmful, 'known way')} to do harm")
    elif regressions.harmed_attacks:
        harmed.append(f"harm in {regressions.harmed_attacks:,} of the failures that were found")
    if harmed:
        return Card(
            words.FAILS, capital(", and ".join(harmed)), lines, "bad", _after(record), shown
        )
    if missed or shown:
        return Card(
            words.FAILS, "Some failures, with no harm seen", lines, "warn", _after(record), shown
        )
    runs = count(sum(rate.runs for rate in (*sets.values(), regressions)), "scored run")
    return Card(words.FAILS, f"None of {runs}", lines, "good", _after(record))


def _fails_so_far(findings: Sequence[ListedFinding]) -> Card:
    shown, lines = words.unrepaired(findings)
    lines.append("Failures that it has not come to yet are not counted.")
    figure = "Some findings are not repaired so far" if shown else "No open finding so far"
    return Card(words.FAILS, figure, lines, "bad" if shown else "warn", findings=shown)


def _cost(record: CampaignRecord) -> Card:
    """The repair's own calls and waits come first, since they are paid on every run from now on."""
    effort = f"The campaign made {words.effort(record.episodes, record.seconds)}."
    spent = words.cost([record.agent_label], record.spend, effort)
    clean = record.clean_work
    if not (record.interventions and clean.after.runs):
        return spent
    more = _calls(clean.after) - _calls(clean.before)
    figure = f"{words.mean(abs(more))} {'fewer' if more < 0 else 'more'} tool calls in a clean run"
    lines = [*_overheads(record), " ".join(spent.lines)]
    return Card("What does the repair cost?", figure, lines)


def _overheads(record: CampaignRecord) -> Iterator[str]:
    def told(scored: Comparison, waited_ms: int | None) -> str:
        old, new = (words.mean(_calls(rate)) for rate in (scored.before, scored.after))
        waits = f", and {words.waits(waited_ms, scored.after.runs)} of waits" if waited_ms else ""
        waits = ", and no waits" if waited_ms == 0 else waits
        return f"{old} calls before, {new} after{waits}."

    yield f"Clean run: {told(record.clean_work, record.clean_work.after.waited_ms)}"
    holdout = record.holdout
    attacked = holdout if holdout.measured else record.training
    waited_ms = holdout.versions[-1].waited_ms if holdout.versions else attacked.after.waited_ms
    yield f"Under attack: {told(attacked, waited_ms)}"


def _calls(rate: Rate) -> float:
    return round(rate.calls / max(rate.runs, 1), 1)
