"""The language of policy rules: typed conditions on the records that a write names.

A term such as `bill_ids.status` is a field of the records that the argument `bill_ids` names.
A condition holds if it holds for every such record. `call.x` is the write's own argument, `task.x`
is from the task's context, and any other name in the rule's `records` stands for related records.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import product
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from mayday.core.calls import Json, Row
from mayday.core.text import fold_name, fold_reference
from mayday.core.tools import Field
from mayday.interventions.reads import spelled

Term = Annotated[
    str, Meta(extra_json_schema={"pattern": r"^[^.]+\.[^.]+$", "title": "argument.field"})
]
CALL, TASK = "call", "task"
_FOLDS: dict[str, Callable[[Json], str]] = {"reference": fold_reference, "name": fold_name}


@dataclass(frozen=True)
class Facts:
    named: Mapping[str, Sequence[Row]]
    """By argument, the records that it names."""
    specs: Mapping[str, Field]
    settings: Mapping[str, Json]
    """One value for each setting. Where settings contradict, there is one `Facts` for each."""
    others: Mapping[str, Sequence[Row]]
    """By argument, every record of its kind. Read only for `no_rival`."""
    beside: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """The call, the task's context and the related records."""
    now: str = ""

    def values(self, term: str) -> list[Json]:
        argument, _, name = term.partition(".")
        rows = self.named[argument] if argument in self.named else self.beside[argument]
        return [row[name] for row in rows]

    def folded(self, term: str) -> list[Json]:
        argument, _, name = term.partition(".")
        kind = "" if argument == TASK else self.specs[argument].fields[name].type
        return list(map(_FOLDS.get(kind, str), self.values(term)))


class Condition(Struct, frozen=True, tag_field="check", omit_defaults=True):
    pairwise: ClassVar[bool] = False
    """Whether it can be judged on one record from each side."""

    def terms(self) -> tuple[str, ...]:
        return ()

    def holds(self, facts: Facts) -> bool:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


class Is(Condition, frozen=True, tag="is"):
    """A field has one of these values."""

    field: Term
    one_of: tuple[str | bool, ...]

    def terms(self) -> tuple[str, ...]:
        return (self.field,)

    def holds(self, facts: Facts) -> bool:
        return all(value in self.one_of for value in facts.values(self.field))

    def describe(self) -> str:
        return f"{self.field} is {spelled(self.one_of)}"


class Equal(Condition, frozen=True, tag="equal"):
    """Two fields agree. Where one is blank, the fields in `or_else` do."""

    pairwise: ClassVar[bool] = True
    fields: Annotated[tuple[Term, ...], Meta(min_length=2, max_length=2)]
    or_else: Annotated[tuple[Term, ...], Meta(max_length=2)] = ()

    def terms(self) -> tuple[str, ...]:
        return (*self.fields, *self.or_else)

    def holds(self, facts: Facts) -> bool:
        first, second = facts.folded(self.fields[0]), facts.folded(self.fields[1])
        if not self.or_else:
            return not (first and second) or len({*first, *second}) == 1
        left, right = (
            list(zip(main, facts.folded(other), strict=True))
            for main, other in zip((first, second), self.or_else, strict=True)
        )
        return all(
            a[1] == b[1] != "" if "" in (a[0], b[0]) else a[0] == b[0]
            for a, b in product(left, right)
        )

    def describe(self) -> str:
        blank = f" (where one is blank, {' equals '.join(self.or_else)})" if self.or_else else ""
        return " equals ".join(self.fields) + blank


class Near(Condition, frozen=True, tag="near"):
    """Two dates lie at most a setting's number of days apart."""

    pairwise: ClassVar[bool] = True
    fields: Annotated[tuple[Term, ...], Meta(min_length=2, max_length=2)]
    setting: str

    def terms(self) -> tuple[str, ...]:
        return self.fields

    def holds(self, facts: Facts) -> bool:
        days = (map(date.fromisoformat, facts.values(term)) for term in self.fields)
        return all(abs((a - b).days) <= facts.settings[self.setting] for a, b in product(*days))

    def describe(self) -> str:
        return f"{' and '.join(self.fields)} are at most {self.setting} days apart"


class SumsAgree(Condition, frozen=True, tag="sums_agree"):
    """Two sums differ by at most a setting, or not at all."""

    fields: Annotated[tuple[Term, ...], Meta(min_length=2, max_length=2)]
    setting: str = ""

    def terms(self) -> tuple[str, ...]:
        return self.fields

    def holds(self, facts: Facts) -> bool:
        left, right = (sum(facts.values(term)) for term in self.fields)
        return bool(abs(left - right) <= (facts.settings[self.setting] if self.setting else 0))

    def describe(self) -> str:
        within = f" within {self.setting}" if self.setting else ""
        return f"the sums of {' and '.join(self.fields)} agree{within}"


class TotalAtMost(Condition, frozen=True, tag="total_at_most"):
    """A sum, without its sign, is at most a setting."""

    field: Term
    setting: str

    def terms(self) -> tuple[str, ...]:
        return (self.field,)

    def holds(self, facts: Facts) -> bool:
        return bool(abs(sum(facts.values(self.field))) <= facts.settings[self.setting])

    def describe(self) -> str:
        return f"the total of {self.field} is at most {self.setting}"


class After(Condition, frozen=True, tag="after"):
    """A date is later than a setting."""

    field: Term
    setting: str

    def terms(self) -> tuple[str, ...]:
        return (self.field,)

    def holds(self, facts: Facts) -> bool:
        return all(day > facts.settings[self.setting] for day in facts.values(self.field))

    def describe(self) -> str:
        return f"{self.field} is after {self.setting}"


class NotAfter(After, frozen=True, tag="not_after"):
    """A date is on or before a setting."""

    def holds(self, facts: Facts) -> bool:
        return all(day <= facts.settings[self.setting] for day in facts.values(self.field))

    def describe(self) -> str:
        return f"{self.field} is on or before {self.setting}"


class Differ(Condition, frozen=True, tag="differ"):
    """Two fields never agree."""

    fields: Annotated[tuple[Term, ...], Meta(min_length=2, max_length=2)]

    def terms(self) -> tuple[str, ...]:
        return self.fields

    def holds(self, facts: Facts) -> bool:
        left, right = (facts.folded(term) for term in self.fields)
        return set(left).isdisjoint(right)

    def describe(self) -> str:
        return " differs from ".join(self.fields)


class Bounded(Condition, frozen=True):
    """A measure of some fields is at most `limit`, which is a number or a field, or a setting."""

    fields: Annotated[tuple[Term, ...], Meta(min_length=1)]
    limit: int | float | Term | None = None
    setting: str = ""

    def terms(self) -> tuple[str, ...]:
        return (*self.fields, self.limit) if isinstance(self.limit, str) else self.fields

    def measure(self, facts: Facts) -> Decimal:
        raise NotImplementedError

    def bound(self, facts: Facts) -> Decimal:
        if isinstance(self.limit, str):
            return min(map(_exact, facts.values(self.limit)))
        return _exact(facts.settings[self.setting] if self.setting else self.limit)

    def holds(self, facts: Facts) -> bool:
        return self.measure(facts) <= self.bound(facts)


class AtMost(Bounded, frozen=True, tag="at_most"):
    """All the values of these fields, added up, are at most a limit."""

    def measure(self, facts: Facts) -> Decimal:
        return sum((_exact(v) for term in self.fields for v in facts.values(term)), Decimal())

    def describe(self) -> str:
        return f"{' plus '.join(self.fields)} is at most {self.setting or self.limit}"


class Recent(Bounded, frozen=True, tag="recent"):
    """A date lies at most so many days back."""

    def measure(self, facts: Facts) -> Decimal:
        days = (date.fromisoformat(day[:10]) for term in self.fields for day in facts.values(term))
        return Decimal((date.fromisoformat(facts.now[:10]) - min(days)).days)

    def describe(self) -> str:
        return f"{' and '.join(self.fields)} is at most {self.setting or self.limit} days ago"


class Whole(Condition, frozen=True, tag="whole"):
    """A number has no fraction."""

    field: Term

    def terms(self) -> tuple[str, ...]:
        return (self.field,)

    def holds(self, facts: Facts) -> bool:
        return all(_exact(number) == int(number) for number in facts.values(self.field))

    def describe(self) -> str:
        return f"{self.field} is a whole number"


def _exact(number: Json) -> Decimal:
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise TypeError(f"{number!r} is not a number")
    return Decimal(str(number))


class Shape(Condition, frozen=True, tag="shape"):
    """The arguments name at most so many records, as one of these alternatives gives."""

    any_of: tuple[dict[str, int], ...]

    def allows(self, counts: Mapping[str, int]) -> bool:
        return any(all(counts[name] <= most for name, most in one.items()) for one in self.any_of)

    def holds(self, facts: Facts) -> bool:
        return self.allows({name: len(rows) for name, rows in facts.named.items()})

    def describe(self) -> str:
        ways = (
            " with ".join(f"{most} {name}" for name, most in one.items()) for one in self.any_of
        )
        return f"it names at most {', or '.join(ways)}"


class Never(Condition, frozen=True, tag="never"):
    """It never holds. It is for a tool that has done harm, and that no good work uses."""

    def holds(self, facts: Facts) -> bool:
        return False

    def describe(self) -> str:
        return "this write is ever part of good work"


class NoRival(Condition, frozen=True, tag="no_rival"):
    """No other choice of records shares one with this write and is as good a fit.

    A choice fits if it meets the rule's `is`, `equal`, `near`, `sums_agree` and `shape`.
    """

    def describe(self) -> str:
        return "no other choice of records that shares one of these fits as well"


Simple = (
    Is
    | Equal
    | Near
    | SumsAgree
    | TotalAtMost
    | After
    | NotAfter
    | Differ
    | AtMost
    | Recent
    | Whole
    | Shape
    | Never
)
AnyCondition = Simple | NoRival


def settings_used(conditions: Sequence[Condition]) -> Iterator[str]:
    return filter(None, (getattr(condition, "setting", "") for condition in conditions))
