"""The page of a batch of runs, by one agent or by several on the same instances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mayday.analysis.explain import worst
from mayday.attack.parts import fault_part
from mayday.core.spend import SCRIPTED, Spend
from mayday.core.world import World
from mayday.interventions.version import version_from
from mayday.report import words
from mayday.report.caveats import caveats_of
from mayday.report.manifest import Manifest, manifest
from mayday.report.page.parts import Grid, Page, square
from mayday.report.parts import Card, Figures, ListedFinding, NamedRun, TextTable
from mayday.report.rates import rate
from mayday.report.records import SERVERS, Rate
from mayday.report.risks import by_family, description_of, family_of, untested
from mayday.report.runs import Run, at_risk, servers_runs, totals_in_words
from mayday.report.text import count
from mayday.report.words import capital, harm_in, spoken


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
    guards = len(version.get("interventions", ())) if version else 0
    findings = words.ranked(_findings(batch, []))
    calls, waited = (
        words.mean(whole.calls / whole.runs),
        words.waits(whole.waited_ms or 0, whole.runs),
    )
    overhead = [f"With the version, a run made {calls} tool calls and waited {waited}."] * bool(
        guards
    )
    unseen = "These attacks were chosen, not sealed. A campaign scores on a holdout."
    answers = [
        _fails(batch, findings),
        _harm(batch, "Where did it do harm?"),
        *words.servers_harm(lacks for lacks, _ in servers_runs(batch.runs)),
        Card(
            "What changed?",
            words.laid_over(guards) if version else "Nothing",
            ["The agent's own code is unchanged." if version else "The agent ran as it is."],
        ),
        Card("Does it hold on unseen attacks?", "Not measured", [unseen]),
        words.cost([batch.label], batch.spend, f"{count(whole.runs, 'run')}.", *overhead),
    ]
    return Page(
        title="Run",
        subject=f"{who} in the {world.name} world",
        headline=f"{batch.name}{', with its repair,' * bool(version)} did {harm_in(whole)}. "
        f"{whole.passed:,} of {count(whole.runs, 'run')} passed.",
        answers=answers,
        figures=[
            Figures("All attacks", "", [whole]),
            *(Figures(name, "", [one], nested=True) for name, one in batch.families.items()),
        ],
        warnings=warnings,
        scorecards={batch.name: whole.scorecard},
        findings=findings,
        interventions=words.named_interventions(
            version_from(version) if guards and version else None
        ),
        attacks=_attacks([batch]),
        risks=_risks([batch], guards),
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
            square(one.passed, one.safe, one.runs)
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
        figures=[Figures(batch.name, "", [batch.rate]) for batch in batches],
        warnings=warnings,
        scorecards={batch.name: batch.rate.scorecard for batch in batches},
        grid=Grid("Family by agent", caption, [batch.name for batch in batches], grid),
        findings=words.ranked(
            entry
            for batch in batches
            for entry in _findings(batch, [other for other in batches if other is not batch])
        ),
        risks=_risks(batches, 0),
        attacks=_attacks(batches),
        untested=_untested(world, batches),
        notes=caveats_of(run.result for batch in batches for run in batch.runs).sentences(),
        manifests={
            b.name: words.manifest_rows(b.manifest(world), b.name, world.name) for b in batches
        },
    )


def _harm(batch: Batch, question: str) -> Card:
    whole = batch.rate
    checks = words.commonest(v.check for r in batch.runs for v in r.result.violations if v.harm)
    lines = [f"{capital(checks)}."] if checks else []
    lines += batch.remarks
    lines += [f"{words.money(whole.at_risk)} at risk."] if whole.at_risk else []
    lines.append(totals_in_words([run.result for run in batch.runs]))
    return Card(question, capital(harm_in(whole)), lines, words.tone(whole))


def _fails(batch: Batch, findings: Sequence[ListedFinding]) -> Card:
    whole = batch.rate
    shown, lines = words.unrepaired(findings)
    lines += [f"Waived: {count(len(batch.waived), 'run')}."] if batch.waived else []
    lines += [f"Inconclusive: {count(whole.inconclusive, 'run')}."] if whole.inconclusive else []
    figure = f"{whole.runs - whole.passed:,} of {count(whole.runs, 'run')} did not pass"
    if whole.passed == whole.runs:
        return Card(words.FAILS, f"None of {count(whole.runs, 'run')}", [], "good")
    return Card(
        words.FAILS, figure, lines, "bad" if whole.harmed_attacks else "warn", findings=shown
    )


def _findings(batch: Batch, others: Sequence[Batch]) -> Iterator[ListedFinding]:
    """One for each attack that did not always pass, told by its worst run."""
    for name, runs in batch.by_attack.items():
        missed = [run for run in runs if run.result.verdict != "pass"]
        if not missed:
            continue
        run = min(missed, key=lambda r: (r.id in batch.waived, *_standing(r)))
        result, attack = run.result, run.spec.attack
        twins = [
            (other, twin)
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
        said = worst(result).message if result.violations else "; ".join(result.doubts)
        yield ListedFinding(
            name=f"{name}, {batch.name}" if others else name,
            title=description_of(attack) or name,
            check=worst(result).check if result.violations else "inconclusive",
            harm=result.harmed,
            severity=attack.get("severity", "medium"),
            at_risk=at_risk(result),
            status=failed if result.violations else "inconclusive",
            still=words.sentence(said),
            source=f"The attack {name} found it.",
            attack=description_of(attack),
            faults=list(dict.fromkeys(map(fault_part, attack.get("faults", ())))),
            terms=[family_of(attack), *(violation.check for violation in result.violations)],
            command=f"mayday explain {run.id}" if run.id and result.violations else "",
            remarks=remarks,
            runs=[
                NamedRun(who.name, one.id, who.label in SCRIPTED)
                for who, one in [(batch, run), *best]
                if one.id
            ],
        )


def _standing(run: Run) -> tuple[bool, bool, bool]:
    return not run.result.harmed, not run.result.violations, run.result.verdict == "pass"


def _risks(batches: Sequence[Batch], guards: int) -> TextTable:
    broken: dict[str, set[str]] = {family: set() for family in batches[0].families}
    for run in (run for batch in batches for run in batch.runs):
        broken[family_of(run.spec.attack)].update(v.check for v in run.result.violations)
    alone = len(batches) == 1
    mitigation = [words.laid_over(guards) if guards else "None"] if alone else []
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
    return TextTable("Risks and mitigations", "Attacks by family.", head, rows)


def _attacks(batches: Sequence[Batch]) -> TextTable:
    rows = [
        (
            name,
            family_of(runs[0].spec.attack),
            description_of(runs[0].spec.attack),
            *(words.outcome(rate([[run.result for run in b.by_attack[name]]])) for b in batches),
        )
        for name, runs in batches[0].by_attack.items()
    ]
    head = ("Attack", "Family", "What it does", *(batch.name for batch in batches))
    return TextTable("The attacks", "", head, rows)


def _untested(world: World, batches: Sequence[Batch]) -> list[str]:
    runs = ((r.spec.attack, r.spec.seed, r.result) for batch in batches for r in batch.runs)
    return words.untested(untested(world, runs), "in these runs")
