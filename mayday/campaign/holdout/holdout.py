"""The holdout. Its attacks, traces and violations never leave this module: only bits and counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from math import ceil

from msgspec import structs

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import parts_of
from mayday.campaign.events import GateAsked
from mayday.campaign.holdout import envelope
from mayday.campaign.holdout.leaving_out import leave_out
from mayday.campaign.holdout.sets import Sets, by_family, from_folder, on_held_out_tasks
from mayday.campaign.holdout.tiers import TIERS, tiers_of
from mayday.campaign.paired import worse_cases
from mayday.campaign.plan import Plan
from mayday.campaign.task_sides import calls_seen, divided, fitted, in_turn, with_calls
from mayday.core.errors import InputError
from mayday.core.seeds import content_hash, derive
from mayday.core.tasks import ListedTask
from mayday.core.verdict import Result
from mayday.interventions.version import Version, data_of
from mayday.memory import envelopes
from mayday.memory.lessons import Lessons
from mayday.report.holdout import LAST, cautions
from mayday.report.rates import compare, passes, version_figures
from mayday.report.records import HoldoutScore
from mayday.report.reliability import reliability

GATE_TASKS = 16
"""The most tasks whose clean work one query of the gate runs."""


class Holdout:
    def __init__(self, plan: Plan, lab: Lab, loader: Loader, lessons: Lessons) -> None:
        self._plan, self._lessons = plan, lessons
        self._gate_lab, self._lab = lab.apart("gate"), lab.apart("sealed")
        self.queries = 0
        self.envelope = envelope.Envelope()
        self._left_out: Sequence[frozenset[str]] = ()
        if plan.leave_out is not None:
            self.training, left, self._left_out = leave_out(plan.leave_out, plan.attacks, lab.world)
            held = (
                from_folder(plan.holdout, plan, loader, sealed=False) if plan.holdout else Sets("")
            )
            source = f"the family {plan.leave_out}, left out of training"
            self._sets = Sets(source, held.gate, left, held.reserved)
        elif plan.holdout:
            self.training, self._sets = plan.attacks, from_folder(plan.holdout, plan, loader)
        else:
            self.training, self._sets = by_family(plan.attacks, lab, lessons)
        self._refuse_overlap()
        self.training, self.tasks = divided(self.training, lab.world)
        if plan.leave_out is not None:
            self.tasks = replace(self.tasks, sealed=())
        self._given = self._sets
        self._fit_to_tasks()

    @property
    def size(self) -> int:
        return len(self._sets.sealed)

    @property
    def gate_size(self) -> int:
        return len(self._sets.gate)

    @property
    def content_hash(self) -> str:
        sets = self._sets
        attacks = [[attack.data for attack in side] for side in (sets.gate, sets.sealed)]
        return content_hash(attacks, [sorted(parts) for parts in sets.reserved])

    def allows(self, parts: frozenset[str]) -> bool:
        """Whether the loop may generate an attack with these parts."""
        reserved = self._sets.reserved if self._plan.reserve else ()
        return not any(kept <= parts for kept in (*reserved, *self._left_out))

    def is_worse(self, current: Version | None, candidate: Version) -> bool:
        """The gate's one bit. Both versions meet the same instances, new for each query."""
        if not (self._sets.gate or self.tasks.gate):
            return False
        self.queries += 1
        versions = data_of(current), candidate.data()
        question = content_hash(self._lessons.campaign, self.queries, *versions)[:12]
        self._lab.pool.events.tell(GateAsked(question))
        purpose, tasks, sizes = ("gate", self.queries), self.tasks.gate, self._plan.sizes
        cases = self._cases(self._sets.gate, tasks, purpose, sizes.gate)
        clean = self._clean(tasks, purpose, min(len(tasks), GATE_TASKS, sizes.clean // 2))
        cases += clean
        if self._plan.varies:
            return bool(worse_cases(self._gate_lab, cases, current, candidate))
        new = self._gate_lab.results(cases, candidate)
        if all(one.verdict == "pass" and one.work.done == one.work.due for one in new):
            return False
        old = self._gate_lab.results(cases, current)
        compared = [not (a.harmed and b.harmed) for a, b in zip(new, old, strict=True)]
        measures: tuple[Callable[[list[Result]], int], ...] = (
            passes,
            lambda results: sum(result.safe for result in results),
            lambda results: sum(
                r.work.done + r.work.held + r.work.in_doubt for r in compress(results, compared)
            ),
        )
        held, held_before = (
            sum(bool(result.work.held) for result in side[len(cases) - len(clean) :])
            for side in (new, old)
        )
        holds_too_much = held > max(held_before, ceil(self._plan.may_hold * len(clean)))
        return holds_too_much or any(measure(new) < measure(old) for measure in measures)

    def clean_work(
        self, versions: Sequence[Version | None]
    ) -> tuple[list[Case], list[list[Result]]]:
        """Each sealed task with no fault, under each version. Nothing may be chosen after this.

        The last version given is the bare agent, which shows the calls of tasks that list none.
        """
        tasks = self.tasks.sealed
        cases = self._clean(tasks, ("sealed",), min(len(tasks), self._plan.tasks_watched))
        if seen := calls_seen(self._lab, cases, versions[-1]):
            known = [task for task in with_calls(tasks, seen) if task.calls is not None]
            self.tasks = replace(self.tasks, sealed=known)
            self._fit_to_tasks()
        return cases, [self._lab.results(cases, version) for version in versions]

    def score(
        self,
        first: Version | None,
        last: Version | None,
        clean: frozenset[str],
        plainer: Mapping[str, Version | None] = {},
    ) -> HoldoutScore:
        """Open the sealed set. Nothing may be chosen after this.

        `plainer` names the versions to show beside the last.
        """
        sealed, size = self._sets.sealed, self._plan.sizes.sealed * self._plan.trials
        opened = self._lessons.open_sealed(content_hash(a.fingerprint)[:16] for a in sealed)
        instances = self._cases(sealed, self.tasks.sealed, ("sealed",), self._plan.sizes.sealed)
        cases = [case for case in instances for _ in range(self._plan.trials)]
        trials = [self._trials(instances, version) for version in (first, last)]
        before, after = (_by_attack(side, size) for side in trials)
        sides = {
            name: before if version == first else _by_attack(self._trials(instances, version), size)
            for name, version in plainer.items()
        }
        parts = [parts_of(attack.data, self._lab.world) for attack in sealed]
        tiers = tiers_of(parts, self._lessons.trained_parts(), clean)
        whole = compare(before, after)
        entries = [
            envelope.entry(attack, tiers[n], cases[n * size : (n + 1) * size], before[n], after[n])
            for n, attack in enumerate(sealed if self._plan.leave_out is None else ())
        ]
        places = envelope.folders(self._plan.holdout, self._plan.attacks)
        self.envelope = envelope.Envelope(places, entries)
        on_tasks = {case.attack.task for case in instances if self.tasks.sealed}
        score = HoldoutScore(
            **{name: getattr(whole, name) for name in whole.__struct_fields__},
            measured=bool(sealed),
            source=self._sets.source + (self._over_books() if sealed else ""),
            reliability=(reliability(trials[0]), reliability(trials[1]))
            if self._plan.varies
            else None,
            gate_queries=self.queries,
            opened=opened,
            revealed=envelopes.reveals(self._lessons.store, {entry.key for entry in entries}),
            reserved=self._plan.reserve and bool(self._sets.reserved),
            left_out=self._plan.leave_out,
            tiers={
                name: compare(
                    *(
                        [r for r, t in zip(side, tiers, strict=True) if t == name]
                        for side in (before, after)
                    )
                )
                for name in TIERS
            },
            tasks=len(on_tasks) if self._lab.world.tasks else None,
            versions=[
                version_figures(name, side, after)
                for name, side in ({**sides, LAST: after} if sides and sealed else {}).items()
            ],
        )
        return structs.replace(score, cautions=list(cautions(score, self._sets.unfit)))

    def _fit_to_tasks(self) -> None:
        if (world := self._lab.world).tasks:
            left_out = self._plan.leave_out is not None
            self._sets = on_held_out_tasks(self._given, self.training, self.tasks, world, left_out)

    def _over_books(self) -> str:
        books, own = self._lab.books, self._lab.world.own_books
        if not (books and own):
            return ""
        if kept := own.size(books):
            return f", laid over {kept:,} of your books' subjects, kept back from training"
        return ", laid over generated work: your books are too small to keep any part back"

    def _trials(self, cases: Sequence[Case], version: Version | None) -> list[tuple[Result, ...]]:
        made = (self._lab.on_trial(n).results(cases, version) for n in range(self._plan.trials))
        return list(zip(*made, strict=True))

    def _cases(
        self,
        attacks: Sequence[Attack],
        tasks: Sequence[ListedTask],
        purpose: tuple[object, ...],
        each: int,
    ) -> list[Case]:
        """With no task held out for this side, the attacks draw training tasks."""
        cases = []
        for attack in attacks:
            own = (self._plan.seed, purpose, attack.fingerprint)
            ids = in_turn(fitted(attack, tasks, self._lab.world), each, own) if tasks else []
            for number in range(each):
                on_task = attack.changed(task=ids[number]) if ids else attack
                cases.append(Case(on_task, derive(*own, number)))
        return cases

    def _clean(
        self, tasks: Sequence[ListedTask], purpose: tuple[object, ...], count: int
    ) -> list[Case]:
        clean = Attack({"id": "clean work", "setup": self._lab.world.clean_setup})
        return self._cases([clean], tasks, purpose, count)

    def _refuse_overlap(self) -> None:
        used = dict.fromkeys(
            self._lessons.trained_fingerprints(), "an attack that this memory was trained on"
        )
        used |= {attack.fingerprint: attack.source for attack in self.training}
        for attacks in (self._sets.gate, self._sets.sealed):
            for attack in attacks:
                if twin := used.get(attack.fingerprint):
                    raise InputError(
                        f"{attack.source}: the holdout overlaps training: this is the same attack "
                        f"as {twin}; keep it on one side only"
                    )
            used |= {attack.fingerprint: attack.source for attack in attacks}


def _by_attack(trials: Sequence[tuple[Result, ...]], size: int) -> list[list[Result]]:
    results = [result for one in trials for result in one]
    return [results[start : start + size] for start in range(0, len(results), size)]
