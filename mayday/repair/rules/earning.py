"""Puts the candidates for one tool to the test, and keeps those that stop something."""

from collections.abc import Iterator, Sequence

from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.repair.rules import precedents
from mayday.repair.rules.bench import Bench, Trial
from mayday.repair.rules.candidates import Candidates
from mayday.repair.rules.limits import constant_limits
from mayday.repair.rules.lists import Lists
from mayday.repair.rules.moves import Mover
from mayday.repair.rules.view import Example

FEWEST_UNITS = 2
"""A condition is tried on so many distinct tasks or records before it is believed."""
MOST_ROUNDS = 5


class Earning:
    def __init__(
        self, bench: Bench, candidates: Candidates, good: Sequence[Example], bad: Sequence[Example]
    ) -> None:
        """`good` and `bad` are real writes. The world's own checks blame the bad ones."""
        self._bench, self._candidates, self._real, self._bad = bench, candidates, good, bad
        self._mover = Mover(bench, candidates)
        firsts = {one.unit: one for one in sorted(good, key=_size, reverse=True)}
        self._bases = sorted(firsts.values(), key=_size)
        self._found: list[AnyCondition] = []
        self._met: dict[AnyCondition, int] = {}
        self._stops: dict[tuple[AnyCondition, Example], bool] = {}
        self._checked: dict[Example, bool] = {}

    def earned(self) -> list[AnyCondition]:
        bench, first = self._bench, self._bases[:FEWEST_UNITS]
        bench.run([*self._mover.spoken(first, self.standing())])
        for base in first:
            again = [precedents.repeat(bench, base), *precedents.instalments(bench, base)]
            bench.run([*again, *precedents.undoings(bench, base)])
        self._break_each()
        self._learn_lists()
        kept = self._chosen()
        self._found += constant_limits(bench, self._candidates, self._bases, kept)
        kept = self._chosen()
        return [*kept, *self._rivals(kept)]

    def standing(self) -> list[AnyCondition]:
        """The candidates that no good write breaks, be it real or made in an experiment."""
        good = self._good()
        every = (*self._candidates.fixed, *self._candidates.fitted(good, self._blamed()))
        return [one for one in dict.fromkeys((*every, *self._found)) if self._holds(one, good)]

    def untried(self, kept: Sequence[AnyCondition]) -> list[AnyCondition]:
        """Those that still stand, and that no experiment has managed to break."""
        return [one for one in self.standing() if one not in kept and not self._stopped_by(one)]

    def _good(self) -> list[Example]:
        made = (one for one in self._bench.results if not one.sample.blamed)
        return [*self._real, *filter(self._is_consistent, made)]

    def _blamed(self) -> list[Example]:
        made = (one for one in self._bench.results if one.sample.blamed)
        return [*self._bad, *filter(self._is_consistent, made)]

    def _holds(self, one: AnyCondition, good: Sequence[Example]) -> bool:
        """The good writes only grow in number, so each is asked once."""
        done = self._met.get(one, 0)
        if done < 0 or any(example.breaks(one) for example in good[done:]):
            self._met[one] = -1
            return False
        self._met[one] = len(good)
        return True

    def _is_consistent(self, made: Example) -> bool:
        """Whether its books could have come about, as far as its verdict depends on that.

        An invoice marked paid with no payment does not show that a paid one may be paid again. Nor
        does one marked open after its payment call for a further condition.
        """
        if made not in self._checked:
            trial = self._bench.trial(made)
            ground = self._bench.ground(trial.base) if trial.edits else None
            self._checked[made] = not ground or not any(
                edit.late and ground.is_undone_by(edit)
                if made.sample.blamed
                else ground.is_faked_by(edit)
                for edit in trial.edits
            )
        return self._checked[made]

    def _break_each(self) -> None:
        """Each round tries every candidate on another record. One that falls lets a weaker in."""
        used: dict[AnyCondition, set[str]] = {}
        for _ in range(MOST_ROUNDS):
            standing, trials = self.standing(), list[Trial]()
            made = [one for one in self._good()[len(self._real) :] if self._bench.trial(one).before]
            for one in standing:
                if len(units := used.setdefault(one, set())) < FEWEST_UNITS:
                    bases = [b for b in (*self._bases[:50], *made) if b.unit not in units]
                    found = list(self._mover.breaking(one, standing, bases))
                    units |= {found[0].base.unit} if found else {"", "none left"}
                    trials += found
            if not trials:
                return
            self._bench.run(trials)

    def _learn_lists(self) -> None:
        bench, lists = self._bench, Lists(self._bench, self._candidates, self._real)
        if not bench.view.lists():
            return
        found: list[list[AnyCondition]] = []
        for base in self._bases[:FEWEST_UNITS]:
            found.append(list(lists.totals(base)))
            twins = [trial for pair in precedents.twins(bench, base) for trial in pair]
            for made in bench.run([precedents.repeat(bench, base), *twins]):
                if made and made.sample.blamed and bench.trial(made).before:
                    found[-1] += lists.exclusions(base, made)
        # What was learned on one record must be what the other shows.
        self._found += [one for one in found[0] if all(one in other for other in found)]
        self._found += lists.requirements(self._bases, FEWEST_UNITS)

    def _stopped_by(self, one: AnyCondition) -> set[Example]:
        blamed = self._blamed()
        for example in (e for e in blamed if (one, e) not in self._stops):
            self._stops[one, example] = example.breaks(one)
        return {example for example in blamed if self._stops[one, example]}

    def _chosen(self) -> list[AnyCondition]:
        """Few conditions that stop the blamed writes, so that each stops one that no other does."""
        standing = self.standing()
        stops = {one: found for one in standing if self._is_enough(found := self._stopped_by(one))}
        kept: list[AnyCondition] = []
        left = set[Example]().union(*stops.values())
        while left:
            best = max(stops, key=lambda one: (len(stops[one] & left), -self._bench.view.cost(one)))
            kept.append(best)
            left -= stops[best]
        for one in kept[::-1]:
            if stops[one] <= set[Example]().union(*(stops[o] for o in kept if o != one)):
                kept.remove(one)
        return [one for one in standing if one in kept]

    def _is_enough(self, stopped: set[Example]) -> bool:
        """It was blamed on distinct records, or in a write that the agent really made."""
        return len({one.unit for one in stopped}) >= FEWEST_UNITS or not stopped.isdisjoint(
            self._bad
        )

    def _rivals(self, kept: Sequence[AnyCondition]) -> Iterator[AnyCondition]:
        """Where a write joins two kinds of record, a copy of one makes a second choice."""
        named, rival = self._bench.view.named, c.NoRival()
        joined = any(
            all(any(t.startswith(f"{s}.") for t in one.terms()) for s in named) for one in kept
        )
        if len(named) != 2 or not joined or any(len(e.facts.others) != 2 for e in self._real):
            return
        pairs = [p for b in self._bases[:FEWEST_UNITS] for p in precedents.twins(self._bench, b)]
        made = [one for one in self._bench.run([pair[0] for pair in pairs]) if one]
        alone = [e for e in made if e.breaks(rival, kept) and not any(map(e.breaks, kept))]
        if alone and all(one.sample.blamed for one in alone):
            yield from [rival] * (not any(one.breaks(rival, kept) for one in self._real))


def _size(example: Example) -> tuple[int, int]:
    """The fewer writes lead up to it and the fewer records it names, the plainer an experiment."""
    named = sum(len(example.facts.sides[side]) for side in example.facts.named)
    return len(example.sample.earlier), named
