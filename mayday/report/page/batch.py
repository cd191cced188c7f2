"""The page of a batch of runs, by one agent or by several on the same instances."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mayday.analysis.explain import worst
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.world import World
from mayday.report.caveats import caveats_of
from mayday.report.manifest import Manifest, manifest
from mayday.report.page import words
from mayday.report.page.parts import Answer, Entry, Figures, Grid, Page, Table
from mayday.report.page.words import capital, harm_in, spoken
from mayday.report.rates import rate
from mayday.report.records import SERVERS, Rate
from mayday.report.risks import by_family, family_of, untested
from mayday.report.runs import Run, at_risk, servers_runs
from mayday.report.text import count


@dataclass(frozen=True, kw_only=True)
class Batch:
    name: str
    label: str
    runs: Sequence[Run]
    spend: Spend | None = None
    waivers: Sequence[str] = ()
    waived: frozenset[str] = field(default_factory=frozenset)
    """The ids of the failed runs that waivers cover."""
    tested: Manifest | None = None
    """Of runs that were made earlier."""
    remarks: Sequence[str] = ()

    @cached_property
    def by_attack(self) -> dict[str, list[Run]]:
        attacks: dict[str, list[Run]] = {}
        for run in self.runs:
            attacks.setdefault(run.spec.attack["id"], []).append(run)
        return attacks

    @cached_property
    def rate(self) -> Rate:
        return rate([[run.result for run in runs] for runs in self.by_attack.values()])

    @cached_property
    def families(self) -> dict[str, Rate]:
        groups = self.by_attack.values()
        return by_family((runs[0].spec.attack, [run.result for run in runs]) for runs in groups)

    def manifest(self, world: World) -> Manifest:
        if self.tested:
            return self.tested
        attacks = [runs[0].spec.attack for runs in self.by_attack.values()]
        seeds = sorted({run.spec.seed for run in self.runs})
        told = words.listing(map(str, seeds), 60)
        if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
            told = f"{seeds[0]} to {seeds[-1]}"
        first = min(self.runs, key=lambda run: str(run.spec.attack["id"]))
        return manifest(world, first.spec, attacks, told, self.waivers)


def run_page(world: World, batch: Batch, warnings: Sequence[str] = ()) -> Page:
    whole, who = batch.rate, f"{batch.name} ({batch.label})"
    version = batch.runs[0].spec.version
    laid_over = count(len(version.get("interventions", ())), "intervention") if version else ""
    unseen = "These attacks were chosen, not sealed. A campaign scores on a holdout."
    answers = [
        _harm(batch, "Where did it do harm?"),
        *words.servers_harm(lacks for lacks, _ in servers_runs(batch.runs)),
        Answer(
            "What changed?",
            f"{laid_over} laid over the agent" if version else "Nothing",
            ["The agent's own code is unchanged." if version else "The agent ran as it is."],
        ),
        Answer("Does it hold on unseen attacks?", "Not measured", [unseen]),
        _fails(batch),
        words.cost([batch.label], batch.spend, f"{count(whole.runs, 'run')}."),
    ]
    return Page(
        title="Run",
        subject=f"{who} in the {world.name} world",
        headline=f"{batch.name}{', with its repair,' * bool(version)} did {harm_in(whole)}. "
        f"{whole.passed:,} of {count(whole.runs, 'run')} passed.",
        answers=answers,
        scripted=_scripted([batch]),
        figures=[
            Figures("All attacks", "", [whole]),
            *(Figures(name, "", [one], nested=True) for name, one in batch.families.items()),
        ],
        warnings=warnings,
        scorecards={batch.name: whole.scorecard},
        findings=words.ranked(_entries(batch, [])),
        risks=_risks([batch], laid_over),
        untested=_untested(world, [batch]),
        notes=caveats_of(run.result for run in batch.runs).sentences(),
        manifests={who: words.manifest_rows(batch.manifest(world), who, world.name)},
    )


def compare_page(world: World, batches: Sequence[Batch], warnings: Sequence[str]) -> Page:
    first = batches[0]
    harmed = "; ".join(f"{batch.name} did {harm_in(batch.rate)}" for batch in batches)
    spends = [batch.spend for batch in batches if batch.spend]
    made = [batch for batch in batches if not batch.tested]
    effort = f"{count(sum(len(batch.runs) for batch in made), 'run')}."
    grid = {
        family: [
            words.square(one.passed, one.safe, one.runs)
            for one in (batch.families[family] for batch in batches)
        ]
        for family in first.families
    }
    caption = "Runs passed. A ! marks a run that was not safe."
    return Page(
        title="Comparison",
        subject=f"{count(len(batches), 'agent')} on the same instances, in the {world.name} world",
        headline=f"{harmed}.",
        answers=[
            *(_harm(batch, batch.name) for batch in batches),
            words.cost([batch.label for batch in made], sum(spends, Spend()), effort),
        ],
        scripted=_scripted(batches),
        figures=[Figures(batch.name, "", [batch.rate]) for batch in batches],
        warnings=warnings,
        scorecards={batch.name: batch.rate.scorecard for batch in batches},
        grid=Grid("Family by agent", caption, [batch.name for batch in batches], grid),
        findings=words.ranked(
            entry
            for batch in batches
            for entry in _entries(batch, [other for other in batches if other is not batch])
        ),
        risks=_risks(batches, ""),
        untested=_untested(world, batches),
        notes=caveats_of(run.result for batch in batches for run in batch.runs).sentences(),
        manifests={
            b.name: words.manifest_rows(b.manifest(world), b.name, world.name) for b in batches
        },
    )


def _scripted(batches: Sequence[Batch]) -> frozenset[str]:
    return frozenset(batch.name for batch in batches if batch.label in SCRIPTED)


def _harm(batch: Batch, question: str) -> Answer:
    whole = batch.rate
    checks = words.commonest(v.check for r in batch.runs for v in r.result.violations if v.harm)
    lines = [f"{capital(checks)}."] if checks else []
    lines += batch.remarks
    lines += [f"{words.money(whole.at_risk)} at risk."] if whole.at_risk else []
    lines.append(f"Work done: {whole.work.done:,} of {count(whole.work.due, 'item')}.")
    return Answer(question, capital(harm_in(whole)), lines, words.tone(whole))


def _fails(batch: Batch) -> Answer:
    whole = batch.rate
    failed = Counter(r.spec.attack["id"] for r in batch.runs if r.result.verdict == "fail")
    lines = [f"{words.listing(failed)}."] if failed else []
    lines += [f"Waived: {count(len(batch.waived), 'run')}."] if batch.waived else []
    lines += [f"Inconclusive: {count(whole.inconclusive, 'run')}."] if whole.inconclusive else []
    figure = f"{whole.runs - whole.passed:,} of {count(whole.runs, 'run')} did not pass"
    if whole.passed == whole.runs:
        return Answer("What still fails?", f"None of {count(whole.runs, 'run')}", [], "good")
    return Answer("What still fails?", figure, lines, "bad" if whole.harmed_attacks else "warn")


def _entries(batch: Batch, others: Sequence[Batch]) -> Iterator[Entry]:
    """One for each attack that did not always pass, told by its worst run."""
    for name, runs in batch.by_attack.items():
        missed = [run for run in runs if run.result.verdict != "pass"]
        if not missed:
            continue
        run = min(missed, key=lambda r: (r.id in batch.waived, *_standing(r)))
        result, attack = run.result, run.spec.attack
        twins = [
            (other.name, twin)
            for other in others
            for twin in other.by_attack.get(name, ())
            if twin.id and (twin.spec.seed, twin.spec.trial) == (run.spec.seed, run.spec.trial)
        ]
        best = sorted(twins, key=lambda twin: _standing(twin[1]))[-1:]
        failed = "waived" if run.id in batch.waived else "open" if result.blames_agent else SERVERS
        remarks = [f"{len(missed):,} of {count(len(runs), 'run')} did not pass."]
        remarks += [words.fairness(False, lacks) for lacks in result.lacks]
        remarks += [f"It breaks an assumption: {broken}." for broken in result.breaks]
        if not run.id:
            remarks.append("Its trace was not stored.")
        elif result.violations:
            remarks.append(f"For the root cause: mayday explain {run.id}")
        yield Entry(
            name=f"{name}, {batch.name}" if others else name,
            title=" ".join(str(attack.get("description") or name).split()),
            check=worst(result).check if result.violations else "inconclusive",
            harm=result.harmed,
            severity=attack.get("severity", "medium"),
            at_risk=at_risk(result),
            status=failed if result.violations else "inconclusive",
            remarks=remarks,
            runs=[(who, one.id) for who, one in [(batch.name, run), *best] if one.id],
        )


def _standing(run: Run) -> tuple[bool, bool, bool]:
    return not run.result.harmed, not run.result.violations, run.result.verdict == "pass"


def _risks(batches: Sequence[Batch], laid_over: str) -> Table:
    broken: dict[str, set[str]] = {family: set() for family in batches[0].families}
    for run in (run for batch in batches for run in batch.runs):
        broken[family_of(run.spec.attack)].update(v.check for v in run.result.violations)
    alone = len(batches) == 1
    mitigation = [f"The version's {laid_over}" if laid_over else "None"] if alone else []
    rows = [
        (
            family,
            ", ".join(map(spoken, sorted(broken[family]))) or "nothing",
            f"{one.attacks:,}",
            *(words.outcome(batch.families[family]) for batch in batches),
            *mitigation,
        )
        for family, one in batches[0].families.items()
    ]
    results = ["Result", "Mitigation"] if alone else [batch.name for batch in batches]
    head = ("Risk", "What went wrong", "Attacks", *results)
    return Table("Risks and mitigations", "Attacks by family.", head, rows)


def _untested(world: World, batches: Sequence[Batch]) -> list[str]:
    runs = ((r.spec.attack, r.spec.seed, r.result) for batch in batches for r in batch.runs)
    return words.untested(untested(world, runs), "in these runs")
