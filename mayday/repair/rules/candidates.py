"""The conditions that are worth an experiment. None of them names an open value."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations, product

from mayday.core import paths
from mayday.core.calls import Json
from mayday.core.canonical import NUMERIC, number
from mayday.core.secrets import names_a_secret
from mayday.core.tools import Field
from mayday.interventions.rules import conditions as c
from mayday.interventions.rules.conditions import AT_MOST, DIFFERS, EQUALS, AnyCondition
from mayday.interventions.rules.terms import CALL, FIRST, SETTING, TASK, side_of
from mayday.repair.rules.view import Example, View
from mayday.repair.rules.words import CheckWords, is_word

COMPARED = ("reference", "name", "code", "id", "enum")
DATES = ("date", "time")
FEW_VALUES = 4


class Candidates:
    def __init__(self, view: View, words: CheckWords, real: Sequence[Example]) -> None:
        """`real` are the good writes that no experiment made."""
        self._view, self._words, self._real = view, words, real
        self._filled: dict[str, bool] = {}
        self.fixed = [
            *self._agreements(),
            *self._memberships(),
            *self._numbers(),
            *self.against_settings(),
            *self._dates(),
        ]
        """Those that take nothing from the writes that they are tried on."""

    def fitted(self, good: Sequence[Example], bad: Sequence[Example]) -> Iterator[AnyCondition]:
        """Those that name values or counts: the tightest that the good writes allow."""
        view = self._view
        for term in view.terms("enum", "bool", "code"):
            field, seen = view.field(term), _seen(good, term)
            if field.type != "code":
                if seen and not seen >= set(domain(field)):
                    yield c.Is(term, tuple(one for one in (*domain(field), "") if one in seen))
                continue
            words = self.words(term)
            # A list of texts is closed only if the user's own checks spell it out.
            if seen and seen <= set(words):
                yield c.Is(term, tuple(sorted(map(str, seen))))
            few = len(_seen(self._real, term)) < FEW_VALUES
            for value in sorted(map(str, _seen(bad, term) - seen)):
                met = few and self.may_name(value) and value in self._met(bad, term)
                if met or value in words:
                    yield c.IsNot(term, (value,))
        for term in view.terms(*DATES, "id", "code"):
            if side_of(term) != CALL and _seen(good, term) == {""}:
                yield c.Is(term, ("",))
        yield from self._counts(good)

    def words(self, term: str) -> list[str]:
        return self._words.beside(paths.last_name(term))

    def may_name(self, value: Json) -> bool:
        """Whether it is a word. An id or a name may look like one, as `ann` does."""
        return is_word(value) and value not in self._names

    @cached_property
    def _names(self) -> set[Json]:
        view = self._view
        every = (term for side in view.specs for term in view.fields_of(side))
        naming = (t for t in every if side_of(t) == TASK or view.field(t).type in ("id", "name"))
        return {value for term in naming for value in _seen(self._real, term)}

    def terms(self, *types: str) -> list[str]:
        """Those that every good write has a value for. An argument may be left out by some."""
        return [term for term in self._view.terms(*types) if self._is_filled(term)]

    def settings(self, fits: object) -> list[str]:
        """The settings that hold numbers, or with a Field, values of its type."""
        every = [example.facts.sides.get(SETTING, [{}])[0] for example in self._real]

        def suits(value: Json) -> bool:
            return not fits.problem(value) if isinstance(fits, Field) else number(value) is not None

        names = sorted(n for n in (every[0] if every else ()) if not names_a_secret(str(n)))
        shared = (n for n in names if all(n in one and all(map(suits, one[n])) for one in every))
        return [f"{SETTING}.{name}" for name in shared]

    def numbers(self) -> list[str]:
        return [*self.terms(*NUMERIC), *self.settings(NUMERIC)]

    def against_settings(self) -> Iterator[AnyCondition]:
        for term, limit in product(self.terms("money"), self.settings(NUMERIC)):
            if side_of(term) != CALL:
                yield c.Compare(c.Sum((term,), unsigned=True), AT_MOST, limit)
        for term, day in product(self.terms("date"), self.settings(Field("date"))):
            yield from (c.Compare(term, how, day) for how in ("is after", "is on or before"))

    def _is_filled(self, term: str) -> bool:
        if term not in self._filled:
            found = [example.values(term) for example in self._real]
            some = any if side_of(term) == CALL else all
            self._filled[term] = bool(found) and some(bool(v) and None not in v for v in found)
        return self._filled[term]

    def _met(self, bad: Sequence[Example], term: str) -> set[Json]:
        """The values of bad writes that an agent made, as against those that were made up."""
        return _seen([one for one in bad if one.sample.before], term)

    def _agreements(self) -> Iterator[AnyCondition]:
        view, pairs = self._view, []
        terms = [term for term in self.terms(*COMPARED) if not view.is_echo(term)]
        for left, right in combinations(sorted(terms, key=_order), 2):
            a, b = view.field(left), view.field(right)
            # The context has no types of its own, so any id or code may be what it names.
            loose = side_of(right) == TASK or {a.type, b.type} <= {"code", "enum"}
            if ((a.type, a.of) == (b.type, b.of) or loose) and side_of(left) != TASK:
                if side_of(left) != side_of(right):
                    pairs.append((left, right))
                    yield c.Compare(left, EQUALS, right)
                if a.of == b.of and a.type != "enum" and self._could_agree(left, right):
                    yield c.Compare(left, DIFFERS, right)
        for term in (term for term in terms if view.field(term).type == "id"):
            if side_of(term) != TASK and self._is_filled(first := f"{FIRST}.{view.field(term).of}"):
                yield c.Compare(term, EQUALS, first)
        blankable = [pair for pair in pairs if view.field(pair[0]).type in ("reference", "name")]
        for main, spare in permutations(blankable, 2):
            if list(map(side_of, main)) == list(map(side_of, spare)):
                yield _unless_blank(main, spare)

    def _could_agree(self, left: str, right: str) -> bool:
        """Any two fields differ. That means something only if they draw on the same values."""
        shared = _seen(self._real, left) & _seen(self._real, right)
        if self._view.field(left).type == "id" or shared - {""}:
            return True
        ends = [paths.last_name(term).rpartition("_")[2] for term in (left, right)]
        return ends[0] == ends[1] or (side_of(right) == TASK and ends[0] == "by")

    def _memberships(self) -> Iterator[AnyCondition]:
        view = self._view
        own = [
            f"{CALL}.{p}" for p, arg in view.tool.arguments.leaves.items() if arg.type in COMPARED
        ]
        pools = [term for of in view.lists() for term in view.fields_of(of)]
        pools += [t for s in view.sources for t in view.fields_of(s) if view.field(t).many]
        for term, pool in product(filter(self._is_filled, own), dict.fromkeys(pools)):
            a, b = view.field(term), view.field(pool)
            # That a named record exists is known once it has been read.
            exists = a.type == "id" and not view.sources[side_of(pool)].by
            if (a.type, a.of) == (b.type, b.of) and not exists and not view.is_echo(pool):
                yield c.Among(term, pool)

    def _numbers(self) -> Iterator[AnyCondition]:
        view, every = self._view, self.terms(*NUMERIC)
        own = [term for term in every if side_of(term) == CALL]
        kept, limits = [term for term in every if term not in own], self.settings(NUMERIC)
        items = [f"{CALL}.{p}" for p, a in view.tool.arguments.leaves.items() if a.type in NUMERIC]
        yield from (c.Whole(term) for term in own if view.field(term).type in ("number", "decimal"))
        for term, limit in product(filter(self._is_filled, items), [*kept, *limits]):
            if term not in own:
                yield c.Compare(c.Sum((term,)), AT_MOST, limit)
                continue
            yield from (c.Compare(term, how, limit) for how in (EQUALS, AT_MOST))
            yield c.Compare(limit, AT_MOST, term)
            for so_far in (one for one in kept if one != limit):
                yield c.Compare(c.Sum((term, so_far)), AT_MOST, limit)
        for left, right in permutations(kept, 2):
            money = view.field(left).type == view.field(right).type == "money"
            if money and side_of(left) != side_of(right):
                gap = c.Sum((left,), (right,), unsigned=True)
                if kept.index(left) < kept.index(right):
                    yield c.Compare(gap, AT_MOST, 0)
                    yield from (c.Compare(gap, AT_MOST, most) for most in limits)
            elif not own:
                yield c.Compare(left, AT_MOST, right)

    def _dates(self) -> Iterator[AnyCondition]:
        dates, limits = self.terms(*DATES), self.settings(NUMERIC)
        limits += [t for t in self.terms("integer") if side_of(t) != CALL and "day" in t.lower()]
        for term in dates:
            yield from (c.Compare(c.Days(term), AT_MOST, limit) for limit in limits)
            yield from (c.Compare(*pair) for pair in ((term, _UNTIL, "now"), ("now", _UNTIL, term)))
        for left, right in permutations(dates, 2):
            if side_of(left) == CALL or side_of(right) == CALL:
                yield c.Compare(left, _UNTIL, right)
            if side_of(left) != side_of(right) and dates.index(left) < dates.index(right):
                apart = c.Days(left, right, unsigned=True)
                yield from (c.Compare(apart, AT_MOST, limit) for limit in limits)

    def _counts(self, good: Sequence[Example]) -> Iterator[AnyCondition]:
        view = self._view
        many = [s for s in view.named if view.field(view.sources[s].of or f"{CALL}.{s}").many]
        for side in many * bool(good):
            most = max(len(example.facts.sides.get(side, ())) for example in good)
            yield c.Compare(c.Count(side), AT_MOST, most)
        for one, other in combinations(many, 2):
            several = c.Compare(c.Count(one), "is more than", 1)
            yield c.If((several,), (c.Compare(c.Count(other), AT_MOST, 1),))


_UNTIL: c.Relation = "is on or before"


def domain(field: Field) -> Sequence[str | bool]:
    return field.values or (False, True)


def _seen(examples: Sequence[Example], term: str) -> set[Json]:
    found = (value for example in examples for value in example.values(term))
    return {"" if value is None else value for value in found if not isinstance(value, dict | list)}


def _order(term: str) -> int:
    """Records first and the context last, as a sentence has them."""
    return {CALL: 1, TASK: 2}.get(side_of(term), 0)


def _unless_blank(main: tuple[str, str], spare: tuple[str, str]) -> AnyCondition:
    filled = [c.IsNot(term, ("",)) for term in (*main, spare[0])]
    found: AnyCondition = c.If(
        tuple(filled[:2]),
        (c.Compare(main[0], EQUALS, main[1]),),
        (c.Compare(spare[0], EQUALS, spare[1]), filled[2]),
    )
    for term in reversed(main):
        found = c.EachRow(side_of(term), (found,))
    return found
