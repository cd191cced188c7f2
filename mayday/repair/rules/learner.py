"""From good and bad writes to a rule for each tool: what it refuses, holds and only watches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product

from msgspec import json

from mayday.analysis.lab import Lab
from mayday.core.canonical import NUMERIC
from mayday.core.secrets import scrub
from mayday.core.seeds import content_hash
from mayday.core.verdict import COMPARING
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AnyCondition
from mayday.interventions.rules.policy import Require, sides_of, sources_for
from mayday.interventions.rules.terms import SETTING
from mayday.repair.probing import ASSERTING, Probed, Sample
from mayday.repair.rules import answering
from mayday.repair.rules.bench import Bench, Made
from mayday.repair.rules.candidates import Candidates
from mayday.repair.rules.earning import FEWEST_UNITS, Earning
from mayday.repair.rules.view import Example, View
from mayday.repair.rules.words import CheckWords

DEFAULT_MAY_HOLD = 0.05
MOST_WATCHED = 6
FEWEST_TO_WATCH = 5
"""What fewer tasks or records have in common is not worth a line in a log."""
MOST_EXAMPLES = 400
"""Of a tool's good writes the latest so many are kept, and a tenth as many bad ones."""


@dataclass
class _Draft:
    """One tool's rule, as it is put together."""

    bench: Bench
    candidates: Candidates
    good: list[Example]
    own: list[Example]
    """The agent's own good writes, which show where their values came from."""
    bad: list[Example]
    refuse: list[AnyCondition] = field(default_factory=list)
    hold: list[AnyCondition] = field(default_factory=list)
    watch: list[AnyCondition] = field(default_factory=list)

    def stops(self, example: Example) -> bool:
        return any(example.breaks(one, self.refuse) for one in (*self.refuse, *self.hold))

    def price(self, one: AnyCondition) -> set[str]:
        """The tasks or records whose good work it would stop."""
        return {
            e.unit for e in (self.own if isinstance(one, c.Origin) else self.good) if e.breaks(one)
        }

    @cached_property
    def units(self) -> set[str]:
        return {example.unit for example in self.good}


class RuleLearner:
    def __init__(self, lab: Lab, may_hold: float = DEFAULT_MAY_HOLD) -> None:
        """`may_hold` is the share of good tasks or records that rules may hold for a person."""
        self._lab, self._may_hold = lab, may_hold
        self._good: dict[str, dict[str, Sample]] = {}
        self._own: dict[str, dict[str, Sample]] = {}
        self._bad: dict[str, dict[str, Sample]] = {}
        self._tasks: set[str] = set()
        self._made: dict[str, dict[str, Made]] = {}
        self._earned: dict[str, tuple[str, list[AnyCondition], list[AnyCondition]]] = {}
        self._rules: dict[str, Require] | None = {}

    def add(self, probed: Probed) -> bool:
        """Whether any of these writes is new."""
        self._tasks |= probed.tasks
        new = [
            _keep(kept, samples, most)
            for kept, samples, most in (
                (self._good, probed.samples, MOST_EXAMPLES),
                (self._own, probed.own, MOST_EXAMPLES),
                (self._bad, probed.bad, MOST_EXAMPLES // 10),
            )
        ]
        self._rules = None if any(new) else self._rules
        return any(new)

    def basis(self, tool: str) -> tuple[int, int]:
        """How many distinct good and bad writes its rule was learned from."""
        return len(self._good.get(tool, ())), len(self._bad.get(tool, ()))

    def rules(self) -> Mapping[str, Require]:
        """By tool. Hand-offs get none, since a person may always be asked."""
        if self._rules is None:
            world = self._lab.world
            names = [n for n, t in world.tool.items() if any(self.basis(n)) and not t.hands_off]
            words = CheckWords(world)
            drafts = {name: self._draft(name, words) for name in names}
            units = self._tasks.union(*(draft.units for draft in drafts.values()))
            _Holding(self._may_hold * len(units)).answer(list(drafts.values()))
            made = {name: _rule(draft) for name, draft in drafts.items()}
            self._rules = {name: rule for name, rule in made.items() if rule}
        return self._rules

    def _draft(self, name: str, words: CheckWords) -> _Draft:
        world = self._lab.world
        good, own, bad = ([*of.get(name, {}).values()] for of in (self._good, self._own, self._bad))
        view = View(world.tool[name], good or bad, world.tool)
        examples = [[view.example(sample) for sample in some] for some in (good, own, bad)]
        bench = Bench(self._lab, view, self._made.setdefault(name, {}))
        draft = _Draft(
            bench, Candidates(view, words, examples[0]), examples[0], examples[1], examples[2]
        )
        blamed = [one for one in draft.bad if one.sample.blamed - ASSERTING]
        # Experiments are made again only when a real write says that the last ones were wrong.
        shape, draft.refuse, draft.watch = self._earned.get(name, ("", [], []))
        draft.refuse, draft.watch = (
            list(draft.refuse),
            [*filter(lambda o: not draft.price(o), draft.watch)],
        )
        now = content_hash(view.sources, min(len(draft.units), 10), _missed(draft, blamed))
        if shape != now or any(map(draft.stops, draft.good)):
            draft.refuse, draft.watch = _earned(draft, blamed)
            now = content_hash(view.sources, min(len(draft.units), 10), _missed(draft, blamed))
            self._earned[name] = now, list(draft.refuse), list(draft.watch)
        return draft


class _Holding:
    """Adds conditions against the bad writes that are left, within what may be held."""

    def __init__(self, most_held: float) -> None:
        self._most_held, self._held = most_held, set[str]()

    def answer(self, drafts: Sequence[_Draft]) -> None:
        planted: list[tuple[Example, c.Origin]] = []
        for draft, bad in ((each, bad) for each in drafts for bad in each.bad):
            if draft.stops(bad):
                continue
            merit = partial(_merit, draft)
            found = sorted(answering.misplaced(draft.bench, bad), key=merit)
            naming = answering.destinations(draft.bench, bad, found)
            for one in naming or found[:1]:
                # One that holds good work must stop something that no other does.
                if draft.price(one) and draft.stops(bad):
                    draft.watch.insert(0, one)
                elif self._take(draft, one):
                    planted.append((bad, one))
            for other in sorted([] if found else _others(draft, bad), key=merit)[:1]:
                self._take(draft, other)
        for draft, (bad, one) in product(drafts, planted):
            if one in answering.origins(draft.bench.view) and one not in draft.hold:
                base = next(iter(draft.own), None)
                if base and answering.carried_over(draft.bench, base, bad, one):
                    self._take(draft, one)
                elif not draft.price(one):
                    draft.watch.insert(0, one)

    def _take(self, draft: _Draft, one: AnyCondition) -> bool:
        price = draft.price(one)
        if len(self._held | price) > self._most_held:
            draft.watch.insert(0, one)
            return False
        self._held |= price
        # Good work may take a value from prose, even if none that was seen has done so.
        sure = not price and len(draft.units) >= FEWEST_UNITS and type(one) is not c.Origin
        (draft.refuse if sure else draft.hold).append(one)
        return True


def _keep(kept: dict[str, dict[str, Sample]], samples: Sequence[Sample], most: int) -> bool:
    """Adds the writes that differ, in themselves or in what was read around them."""
    new = False
    for sample in samples:
        known = kept.setdefault(sample.call.tool, {})
        seen = [read.reply for read in sample.reads_before]
        key = content_hash(sample.call, sample.task, seen, sample.heard)
        new |= key not in known
        known.setdefault(key, sample)
        if len(known) > most:
            del known[next(iter(known))]
    return new


def _missed(draft: _Draft, blamed: Sequence[Example]) -> list[object]:
    return [one.sample.call for one in blamed if not draft.stops(one)]


def _earned(draft: _Draft, bad: Sequence[Example]) -> tuple[list[AnyCondition], list[AnyCondition]]:
    """The conditions that may refuse, and those that lack the evidence."""
    world = draft.bench.world
    if len(draft.units) < FEWEST_UNITS:
        return [], []
    earning = Earning(draft.bench, draft.candidates, draft.good, bad)
    can_judge = world.answer_key or any(k.harm and k.name not in COMPARING for k in world.checks)
    kept = earning.earned() if can_judge else []
    watched = filter(_is_telling, earning.untried(kept))
    return kept, list(watched) * (len(draft.units) >= FEWEST_TO_WATCH)


def _others(draft: _Draft, bad: Example) -> list[AnyCondition]:
    if not draft.good:
        return [c.Either(())] * answering.is_always_blamed(draft.bench, bad)
    candidates = draft.candidates
    every = [*candidates.fixed, *candidates.fitted(draft.good, [bad])]
    sure = [one for one in every if not any(good.breaks(one) for good in draft.good)]
    if bad.sample.blamed <= ASSERTING and (found := answering.only_difference(bad, sure)):
        return found
    # A condition that some good work breaks must be the only one that tells this write apart.
    rare = [one for one in every if 0 < len(draft.price(one)) * 4 <= len(draft.units)]
    return answering.only_difference(bad, rare) if not any(map(bad.breaks, sure)) else []


def _merit(draft: _Draft, one: AnyCondition) -> tuple[int, bool, int, bool, int]:
    view = draft.bench.view
    numeric = isinstance(one, c.Origin) and view.field(one.field).type in (*NUMERIC, "date", "time")
    stopped = sum(bad.breaks(one) for bad in draft.bad)
    return len(draft.price(one)), numeric, -stopped, type(one) is c.Is, view.cost(one)


def _rule(draft: _Draft) -> Require | None:
    view = draft.bench.view
    refuse, hold = (tuple(_merged(filter(_keeps_secrets, s))) for s in (draft.refuse, draft.hold))
    idle = [one for one in draft.watch if one not in (*refuse, *hold)]
    watch = tuple(dict.fromkeys(filter(_keeps_secrets, idle)))[:MOST_WATCHED]
    if not (every := (*refuse, *hold, *watch)):
        return None
    return Require(
        tools=(view.tool.name,),
        records=sources_for(every, view.sources, view.tool),
        settings=view.settings if SETTING in sides_of(every) else None,
        conditions=refuse,
        hold=hold,
        watch=watch,
    )


def _merged(conditions: Iterator[AnyCondition]) -> Iterator[AnyCondition]:
    """With the values that one field may not have in one condition."""
    every = list(conditions)
    for one in every:
        same = [o for o in every if type(o) is type(one) is c.IsNot and o.terms() == one.terms()]
        if not same or not isinstance(one, c.IsNot):
            yield one
        elif one == same[0]:
            yield c.IsNot(one.field, tuple(v for o in same for v in getattr(o, "one_of", ())))


def _keeps_secrets(one: AnyCondition) -> bool:
    written = json.decode(json.encode(one))
    return bool(scrub(written) == written)


def _is_telling(one: AnyCondition) -> bool:
    """Most numbers are below some other, and most fields differ, so a log of that is noise."""
    if isinstance(one, c.Compare):
        return one.relation == c.EQUALS
    return isinstance(one, c.Is | c.Among)
