"""Cuts a failing attack down while the same check fails, and learns what it needs."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mayday.analysis.lab import Case, Lab
from mayday.attack.fitting import fitting
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import parts_of
from mayday.attack.schema import DRAWN_FROM
from mayday.attack.vary import variables_in
from mayday.core.calls import Json, Row, copied
from mayday.core.errors import InputError, Where
from mayday.core.verdict import Result
from mayday.interventions.version import Version

Allows = Callable[[Attack], bool]
"""Whether an attack may be run and kept."""

_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_NAMING = ("subject", "row", "target", "missing")
"""The settings of a fault that name a row."""
_TASKS_TRIED = 2


@dataclass(frozen=True)
class Experiment:
    """The shrunk attack, run again with one more part removed."""

    removed: Where
    part: Json
    result: Result


@dataclass(frozen=True)
class Shrunk:
    case: Case
    experiments: tuple[Experiment, ...] = ()


@dataclass
class Shrinker:
    """The default books are no part of an attack, so its ordinary work always stays."""

    lab: Lab
    loader: Loader
    case: Case
    version: Version | None
    check: str
    allows: Allows = lambda attack: True
    is_servers: bool = False
    """Unless it is, the failure must stay the agent's own as it shrinks."""

    def __post_init__(self) -> None:
        self._attack = self.case.attack.data

    def whole(self) -> Shrunk:
        """Faults, then rows, then values, until no one of them can go."""
        if not self._drop_expectations():
            return Shrunk(self.case)
        before: Row = {}
        while self._attack != before:
            before = self._attack
            self._remove(_faults)
            self._remove(_rows)
            self._simplify_faults()
            self._free_of_drawn_rows()
        self._shorten_task()
        self._simplify_values()
        self._remove(_faults)
        tried = ((p, self._result(_without(self._attack, [p]))) for p in _removable(self._attack))
        experiments = tuple(Experiment(p, _at(self._attack, p), r) for p, r in tried if r)
        return Shrunk(
            Case(Attack(_without_unused_variables(self._attack)), self.case.seed), experiments
        )

    def faults_only(self) -> Shrunk:
        """For a failure that is slow to show."""
        if len(self._attack.get("faults", [])) > 1 and self._drop_expectations():
            self._remove(_faults)
        return Shrunk(Case(Attack(self._attack), self.case.seed))

    def _drop_expectations(self) -> bool:
        """An expectation was written for the whole attack, and would misjudge a smaller one."""
        if "assert" in self._attack:
            self._keep(_without(self._attack, [("assert",)]))
        if "expect" not in self._attack:
            return True
        judged = self.lab.world.answer_key is not None
        return judged and self._keep(_without(self._attack, [("expect",)]))

    def _result(self, attack: Row) -> Result | None:
        try:
            self.loader.check(attack)
        except InputError:
            return None
        if not self.allows(Attack(attack)):
            return None
        return self.lab.results([Case(Attack(attack), self.case.seed)], self.version)[0]

    def _keep(self, attack: Row) -> bool:
        result = self._result(attack)
        found = [v for v in result.violations if v.check == self.check] if result else []
        if holds := any(self.is_servers or not one.lacks for one in found):
            self._attack = attack
        return holds

    def _remove(self, places: Callable[[Row], list[Where]]) -> None:
        """All at once, then by halves, and at last one at a time until none will go."""
        size = len(places(self._attack))
        while size:
            start, count = 0, len(places(self._attack))
            while chunk := places(self._attack)[start : start + size]:
                start += 0 if self._keep(_without(self._attack, chunk)) else size
            left = len(places(self._attack))
            if size == 1 and left == count:
                return
            size = min((size + 1) // 2, (left + 1) // 2)

    def _simplify_faults(self) -> None:
        for place, fault in enumerate(self._attack.get("faults", [])):
            # Without its subject, a fault on one task fits others too.
            keys = ("times", "after", "call", *["subject"] * ("task" in self._attack))
            for key in (key for key in keys if key in fault):
                where = ("faults", place, key)
                if not self._keep(_without(self._attack, [where])) and key == "times":
                    most = fault[key] if isinstance(fault[key], int) else 4
                    any(self._keep(_with(self._attack, [where], n)) for n in range(2, min(most, 4)))

    def _free_of_drawn_rows(self) -> None:
        """A fault that needs no particular row also fires on the rows that other seeds draw."""
        if DRAWN_FROM in self._attack.get("setup", {}):
            faults = enumerate(self._attack.get("faults", []))
            named = [("faults", n, key) for n, fault in faults for key in _NAMING if key in fault]
            self._keep(_without(self._attack, [*named, ("setup", DRAWN_FROM)]))

    def _shorten_task(self) -> None:
        """Try the training tasks with the fewest calls that the same faults fit."""
        world, attack = self.lab.world, self._attack
        own = world.tasks.get(attack.get("task", ""))
        if not (own and own.calls and attack.get("faults")) or {"assert", "vary"} & attack.keys():
            return
        others = [t for t in world.tasks.values() if t.split == "train" and t.calls]
        shorter = sorted(fitting(attack, others, world), key=lambda task: len(task.calls or ()))
        for task in shorter[:_TASKS_TRIED]:
            if len(task.calls or ()) < len(own.calls) and self._keep({**attack, "task": task.id}):
                return

    def _simplify_values(self) -> None:
        """Rounder numbers and fewer fields, as long as the attack stays about the same thing."""
        if "vary" in self._attack:  # its values are there to differ
            return
        seeds = range(self.case.seed, self.case.seed + 1)
        parts = parts_of(self._attack, self.lab.world, seeds)

        def keep(attack: Row) -> None:
            try:
                same = parts_of(attack, self.lab.world, seeds) == parts
            except Exception:  # not yet validated, so the world may stumble on it
                return
            if same:
                self._keep(attack)

        for places in _alike(self._attack, lambda place, value: place[-1]):
            keep(_without(self._attack, places))
        for places in _alike(self._attack, lambda place, value: repr(value)):
            if (rounder := _rounded(value := _at(self._attack, places[0]))) != value:
                keep(_with(self._attack, places, rounder))


def _faults(attack: Row) -> list[Where]:
    return [("faults", place) for place in range(len(attack.get("faults", [])))]


def _rows(attack: Row) -> list[Where]:
    found: list[Where] = []
    # Assertions were written for the whole setup, and would misjudge a smaller one.
    for key, part in ({} if "assert" in attack else attack.get("setup", {})).items():
        inner = (
            range(len(part)) if isinstance(part, list) else part if isinstance(part, dict) else ()
        )
        places: list[Where] = [("setup", key, place) for place in inner]
        found += places or [("setup", key)]
    return found


def _removable(attack: Row) -> Iterator[Where]:
    yield from _faults(attack) + _rows(attack)
    for place, fault in enumerate(attack.get("faults", [])):
        yield from (("faults", place, key) for key in ("times", "after") if key in fault)


def _alike(attack: Row, by: Callable[[Where, Json], object]) -> list[list[Where]]:
    """The fields of the setup's rows, in groups, since rows that go together change together."""
    groups: dict[object, list[Where]] = {}
    for place in _rows(attack):
        if isinstance(row := _at(attack, place), dict):
            for name, value in row.items():
                if name != "id":  # a row's label stays for as long as the row does
                    groups.setdefault(by((*place, name), value), []).append((*place, name))
    return list(groups.values())


def _rounded(value: Json) -> Json:
    """A number with one digit that is not zero. Anything else stays as it is."""
    if type(value) is not int and not (isinstance(value, str) and _DECIMAL.fullmatch(value)):
        return value
    text = re.sub("(?<=[1-9]).*", lambda rest: re.sub("[1-9]", "0", rest[0]), str(value), count=1)
    return int(text) if isinstance(value, int) else text


def _at(attack: Row, place: Where) -> Json:
    value: Json = attack
    for key in place:
        value = value[key]
    return value


def _with(attack: Row, places: Iterable[Where], value: Json) -> Row:
    other: Row = copied(attack)
    for place in places:
        _at(other, place[:-1])[place[-1]] = value
    return other


def _without(attack: Row, places: Iterable[Where]) -> Row:
    less: Row = copied(attack)
    # Deepest and last first, so that no removal shifts a place that is still to come.
    for place in sorted(places, key=lambda p: (len(p), str(p[-1]).zfill(9)), reverse=True):
        del _at(less, place[:-1])[place[-1]]
    if "setup" in less:
        less["setup"] = {key: part for key, part in less["setup"].items() if part not in ([], {})}
    return {key: part for key, part in less.items() if part not in ([], {})}


def _without_unused_variables(attack: Row) -> Row:
    used = variables_in([attack.get(key) for key in ("setup", "faults", "expect")])
    vary = attack.get("vary", {})
    for name in reversed(vary):
        if name in used:
            used |= variables_in(vary[name])
    return _without(attack, [("vary", name) for name in vary if name not in used])
