"""The language of policy rules. Conditions are data, and each reads as a sentence.

A term may have several values, one for each record on its side. A condition must hold for them all.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mayday.core.calls import Json
from mayday.core.canonical import NUMERIC, canonical, number
from mayday.core.text import fold_name, fold_reference
from mayday.core.tools import Field
from mayday.interventions.rules.origin import links_in
from mayday.interventions.rules.terms import FIRST, NOW, SETTING, Facts, path_of, spec_of

Term = Annotated[str, Meta(extra_json_schema={"pattern": r"^[^.]+\..+$", "title": "side.field"})]
# A schema here has no references, so what is nested is checked when it is decoded.
_NESTED = Meta(extra_json_schema={"type": "array", "items": {"type": "object"}, "$comment": "cut"})
_OPERAND = Meta(extra_json_schema={"type": ["string", "number", "object"], "$comment": "cut"})
Conditions = Annotated[tuple["AnyCondition", ...], _NESTED]
Operand = Annotated["str | int | float | Sum | Count | Days", _OPERAND]
"""A term, a number, or a measure."""

Relation = Literal[
    "equals", "differs from", "is at most", "is more than", "is on or before", "is after"
]
EQUALS: Relation = "equals"
DIFFERS: Relation = "differs from"
AT_MOST: Relation = "is at most"
_ORDERS: dict[str, Callable[[Json, Json], bool]] = {
    AT_MOST: operator.le,
    "is more than": operator.gt,
    "is on or before": operator.le,
    "is after": operator.gt,
}
_FOLDS: dict[str, Callable[[str], str]] = {"reference": fold_reference, "name": fold_name}


class Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A condition, or a measure within one."""

    def parts(self) -> Sequence[object]:
        """The terms, numbers, measures and conditions that it is made of."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def walk(self) -> Iterator[object]:
        yield self
        for part in self.parts():
            yield from part.walk() if isinstance(part, Part) else (part,)

    def terms(self) -> list[str]:
        """With the lists that it goes through, each once."""
        return list(_terms_of(self))


@lru_cache(maxsize=4096)
def _terms_of(whole: Part) -> tuple[str, ...]:
    return tuple(dict.fromkeys(p for p in whole.walk() if isinstance(p, str) and is_term(p)))


class Measure(Part, frozen=True, tag_field="take"):
    def values(self, facts: Facts) -> list[Decimal]:
        raise NotImplementedError


class Sum(Measure, frozen=True, tag="sum"):
    """Every value of the terms in `add`, less those in `minus`.

    With `of`, a term of that list counts only in the rows that meet `where`.
    """

    add: tuple[Term, ...]
    minus: tuple[Term, ...] = ()
    of: str = ""
    where: Conditions = ()
    unsigned: bool = False

    def parts(self) -> Sequence[object]:
        return (*self.add, *self.minus, *self.where)

    def values(self, facts: Facts) -> list[Decimal]:
        def total(terms: Sequence[str]) -> Decimal:
            found = (v for term in terms for f in self._rows(term, facts) for v in f.values(term))
            return sum(map(exact, found), Decimal())

        net = total(self.add) - total(self.minus)
        return [abs(net) if self.unsigned else net]

    def _rows(self, term: str, facts: Facts) -> list[Facts]:
        filtered = self.where and term.startswith(f"{self.of}.")
        return _meeting(facts, self.of, self.where) if filtered else [facts]

    def describe(self) -> str:
        net = " minus ".join([" plus ".join(self.add), *self.minus])
        where = f", in the rows where {_all(self.where)}," if self.where else ""
        return f"{'the total of ' * self.unsigned}{net}{where}"


class Count(Measure, frozen=True, tag="count"):
    """How many rows of a list meet `where`."""

    of: str
    where: Conditions = ()

    def parts(self) -> Sequence[object]:
        return (self.of, *self.where)

    def values(self, facts: Facts) -> list[Decimal]:
        return [Decimal(len(_meeting(facts, self.of, self.where)))]

    def describe(self) -> str:
        return f"the count of {self.of}" + (f" where {_all(self.where)}" if self.where else "")


class Days(Measure, frozen=True, tag="days"):
    """The days from one date to another, or to `now`."""

    since: Term
    until: str = NOW
    unsigned: bool = False

    def parts(self) -> Sequence[object]:
        return (self.since, self.until)

    def values(self, facts: Facts) -> list[Decimal]:
        ends = ([date.fromisoformat(v[:10]) for v in facts.values(str(t))] for t in self.parts())
        spans = [Decimal((until - since).days) for since, until in product(*ends)]
        return list(map(abs, spans)) if self.unsigned else spans

    def describe(self) -> str:
        return f"the number of days from {self.since} to {self.until}"


class Condition(Part, frozen=True, tag_field="check"):
    def holds(self, facts: Facts) -> bool:
        raise NotImplementedError


class Is(Condition, frozen=True, tag="is"):
    """A field has one of these values. The empty text stands for a blank."""

    field: Term
    one_of: tuple[str | bool | int, ...]

    def parts(self) -> Sequence[object]:
        return (self.field,)

    def found(self, facts: Facts) -> list[bool]:
        spec = spec_of(self.field, facts.specs)
        wanted = [spelling(value, spec) for value in self.one_of]
        return [spelling(value, spec) in wanted for value in facts.values(self.field)]

    def holds(self, facts: Facts) -> bool:
        return all(self.found(facts))

    def describe(self) -> str:
        return f"{self.field} is {spelled(self.one_of)}"


class IsNot(Is, frozen=True, tag="is_not"):
    """A field has none of these values."""

    def holds(self, facts: Facts) -> bool:
        return not any(self.found(facts))

    def describe(self) -> str:
        return f"{self.field} is not {spelled(self.one_of)}"


class Compare(Condition, frozen=True, tag="compare"):
    """Compares two terms, numbers or measures. `loosely` ignores case and punctuation."""

    left: Operand
    relation: Relation
    right: Operand
    loosely: bool = False

    def parts(self) -> Sequence[object]:
        return (self.left, self.right)

    def holds(self, facts: Facts) -> bool:
        left, right = operand_values(self.left, facts), operand_values(self.right, facts)
        if order := _ORDERS.get(self.relation):
            return all(order(*_ordered(a, b)) for a, b in product(left, right))
        specs = [spec_of(one, facts.specs) for one in self.parts() if isinstance(one, str)]
        spec = _LOOSE if self.loosely else next(filter(None, specs), None)
        ours, theirs = ({spelling(value, spec) for value in side} for side in (left, right))
        if self.relation == DIFFERS:
            return ours.isdisjoint(theirs)
        return not (ours and theirs) or len(ours | theirs) == 1

    def describe(self) -> str:
        left, limit = self.left, _said(self.right)
        if self.relation == AT_MOST and isinstance(left, Days) and left.until == NOW:
            return f"{left.since} is at most {limit} days ago"
        if self.relation == AT_MOST and isinstance(left, Days) and left.unsigned:
            return f"{left.since} and {left.until} are at most {limit} days apart"
        if self.relation == AT_MOST and isinstance(left, Sum) and left.minus and left.unsigned:
            sums = " and ".join(" plus ".join(terms) for terms in (left.add, left.minus))
            return f"the sums of {sums} agree" + f" within {limit}" * bool(self.right)
        if self.relation == AT_MOST and isinstance(left, Count) and not self.right:
            return f"{left.of} has no row" + f" where {_all(left.where)}" * bool(left.where)
        loosely = ", ignoring case and punctuation" * self.loosely
        return f"{_said(left)} {self.relation} {limit}{loosely}"


class Among(Condition, frozen=True, tag="among"):
    """Each value of a field is one of the values of another."""

    field: Term
    within: Term

    def parts(self) -> Sequence[object]:
        return (self.field, self.within)

    def holds(self, facts: Facts) -> bool:
        spec = spec_of(self.field, facts.specs)
        allowed = {spelling(value, spec) for value in facts.values(self.within)}
        return all(spelling(value, spec) in allowed for value in facts.values(self.field))

    def describe(self) -> str:
        return f"{self.field} is among {self.within}"


class Whole(Condition, frozen=True, tag="whole"):
    """A number has no fraction."""

    field: Term

    def parts(self) -> Sequence[object]:
        return (self.field,)

    def holds(self, facts: Facts) -> bool:
        return all(one == int(one) for one in map(exact, facts.values(self.field)))

    def describe(self) -> str:
        return f"{self.field} is a whole number"


class Origin(Condition, frozen=True, tag="origin"):
    """An argument's value is in the user's request, the context or a field that the agent read.

    With `links`, that is asked only of the web and mail addresses within it.
    """

    field: Term
    links: bool = False

    def parts(self) -> Sequence[object]:
        return (self.field,)

    def strangers(self, facts: Facts) -> list[Json]:
        given = facts.values(self.field)
        values = [link for text in given for link in links_in(text)] if self.links else given
        default = getattr(spec_of(self.field, facts.specs), "default", None)
        asked = (value for value in values if value != default)
        return [v for v in asked if facts.origins is None or not facts.origins.vouch_for(v)]

    def holds(self, facts: Facts) -> bool:
        return not self.strangers(facts)

    def describe(self) -> str:
        what = f"each address in {self.field}" if self.links else self.field
        return f"{what} comes from the user, the context or a field of a record"


class AnyRow(Condition, frozen=True, tag="any"):
    """Some row of a list meets all these conditions."""

    of: str
    meet: Conditions

    def parts(self) -> Sequence[object]:
        return (self.of, *self.meet)

    def holds(self, facts: Facts) -> bool:
        return bool(_meeting(facts, self.of, self.meet))

    def describe(self) -> str:
        return f"{self.of} has a row" + (f" where {_all(self.meet)}" if self.meet else "")


class EachRow(AnyRow, frozen=True, tag="all"):
    """Every row of a list meets all these conditions."""

    def holds(self, facts: Facts) -> bool:
        return all(one.holds(row) for row in facts.each(self.of) for one in self.meet)

    def describe(self) -> str:
        return f"for each of {self.of}, {_all(self.meet)}"


class If(Condition, frozen=True, tag="if"):
    """Where all of `when` hold, so do all of `then`; and elsewhere, all of `otherwise`."""

    when: Conditions
    then: Conditions
    otherwise: Conditions = ()

    def parts(self) -> Sequence[object]:
        return (*self.when, *self.then, *self.otherwise)

    def holds(self, facts: Facts) -> bool:
        applies = all(one.holds(facts) for one in self.when)
        return all(one.holds(facts) for one in (self.then if applies else self.otherwise))

    def describe(self) -> str:
        otherwise = f"; and otherwise {_all(self.otherwise)}" if self.otherwise else ""
        given = f"if {_all(self.when)}, then " if self.when else ""
        return f"{given}{_all(self.then)}{otherwise}"


class Either(Condition, frozen=True, tag="either"):
    """At least one of these conditions holds. With none, it never holds."""

    any_of: Conditions

    def parts(self) -> Sequence[object]:
        return self.any_of

    def holds(self, facts: Facts) -> bool:
        return any(one.holds(facts) for one in self.any_of)

    def describe(self) -> str:
        ways = ", or ".join(one.describe() for one in self.any_of)
        return ways or "this write is ever part of good work"


class NoRival(Condition, frozen=True, tag="no_rival"):
    """No other choice of records shares one with this write and is as good a fit.

    A choice fits if it meets the rule's `is` conditions, and those that join or count the sides.
    """

    def parts(self) -> Sequence[object]:
        return ()

    def describe(self) -> str:
        return "no other choice of records that shares one of these fits as well"


AnyCondition = (
    Is | IsNot | Compare | Among | Whole | Origin | AnyRow | EachRow | If | Either | NoRival
)
_LOOSE = Field("reference")


def is_term(operand: object) -> bool:
    """If not, it is a measure or a number. A number in a file may come as text."""
    return isinstance(operand, str) and number(operand) is None


def operand_values(operand: object, facts: Facts) -> list[Json]:
    if isinstance(operand, Measure):
        return operand.values(facts)
    return facts.values(str(operand)) if is_term(operand) else [exact(operand)]


def exact(value: Json) -> Decimal:
    if (found := number(value)) is None:
        raise TypeError(f"{value!r} is not a number")
    return found


def spelling(value: Json, spec: Field | None) -> Json:
    """Its canonical form, without what does not count in a reference or a name."""
    if value is None or isinstance(value, bool):
        return "" if value is None else value
    if spec and spec.type in _FOLDS:
        return _FOLDS[spec.type](str(value))
    if isinstance(value, str) and spec and spec.type not in (*NUMERIC, "time", "id", "bool"):
        return value
    found = canonical(value, spec)
    return repr(found) if isinstance(found, dict | list) else found


def spelled(values: Sequence[str | bool | int]) -> str:
    return " or ".join(str(v).lower() if isinstance(v, bool) else str(v) or "blank" for v in values)


def _ordered(one: Json, other: Json) -> tuple[Json, Json]:
    """As numbers, or else as dates or times."""
    if isinstance(one, str) and isinstance(other, str) and is_term(one) and is_term(other):
        size = min(len(one), len(other))
        date.fromisoformat(one[:10]), date.fromisoformat(other[:10])
        return (one[:10], other[:10]) if size == 10 else (canonical(one), canonical(other))
    return exact(one), exact(other)


def _meeting(facts: Facts, of: str, where: Sequence[Condition]) -> list[Facts]:
    return [row for row in facts.each(of) if all(one.holds(row) for one in where)]


def _said(operand: object) -> str:
    told = operand.describe() if isinstance(operand, Measure) else str(operand)
    if told.startswith(f"{FIRST}."):
        return f"the first of {path_of(told)} that the agent looked up"
    return told.removeprefix(f"{SETTING}.")


def _all(conditions: Sequence[Condition]) -> str:
    return " and ".join(one.describe() for one in conditions)
