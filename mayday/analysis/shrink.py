"""Cuts a failing attack down while the same violation holds, and learns what it needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mayday.analysis.lab import Case, Lab
from mayday.attack.loader import Loader
from mayday.attack.vary import variables_in
from mayday.core.calls import Json, Row, copied
from mayday.core.errors import InputError, Where
from mayday.core.verdict import Result, Violation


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


def shrink(lab: Lab, loader: Loader, case: Case, version: Row | None, same: Violation) -> Shrunk:
    """The default books are no part of an attack, so its ordinary work always stays."""

    def holds(result: Result) -> bool:
        return any((v.check, v.subject) == (same.check, same.subject) for v in result.violations)

    def tried(attacks: list[Row]) -> list[Result]:
        return lab.results([Case(attack, case.seed) for attack in attacks], version)

    attack = case.attack
    if "expect" in attack:
        # An expectation was written for the whole attack, and would misjudge a smaller one.
        bare = _without(attack, [("expect",)])
        if lab.world.answer_key is None or not holds(tried([bare])[0]):
            return Shrunk(case)
        attack = bare
    if "assert" in attack and holds(tried([bare := _without(attack, [("assert",)])])[0]):
        attack = bare
    while True:
        smaller = {place: _without(attack, [place]) for place in _removable(attack)}
        smaller = {place: less for place, less in smaller.items() if _valid(loader, less)}
        results = dict(zip(smaller, tried(list(smaller.values())), strict=True))
        needless = [place for place, result in results.items() if holds(result)]
        if not needless:
            experiments = (Experiment(p, _at(attack, p), result) for p, result in results.items())
            return Shrunk(Case(_without_unused_variables(attack), case.seed), tuple(experiments))
        at_once = _without(attack, needless)
        together = _valid(loader, at_once) and holds(tried([at_once])[0])
        attack = at_once if together else smaller[needless[0]]


def _removable(attack: Row) -> Iterator[Where]:
    faults = attack.get("faults", [])
    yield from (("faults", place) for place in range(len(faults)))
    # Assertions were written for the whole setup, and would misjudge a smaller one.
    for key, part in ({} if "assert" in attack else attack.get("setup", {})).items():
        inner = (
            range(len(part)) if isinstance(part, list) else part if isinstance(part, dict) else ()
        )
        places: list[Where] = [("setup", key, place) for place in inner]
        yield from places or [("setup", key)]
    for place, fault in enumerate(faults):
        yield from (("faults", place, key) for key in ("times", "after") if key in fault)


def _at(attack: Row, place: Where) -> Json:
    value: Json = attack
    for key in place:
        value = value[key]
    return value


def _without(attack: Row, places: Iterable[Where]) -> Row:
    less: Row = copied(attack)
    # Deepest and last first, so that no removal shifts a place that is still to come.
    for place in sorted(places, key=lambda p: (len(p), str(p[-1]).zfill(9)), reverse=True):
        del _at(less, place[:-1])[place[-1]]
    if "setup" in less:
        less["setup"] = {key: part for key, part in less["setup"].items() if part not in ([], {})}
    return {key: part for key, part in less.items() if part not in ([], {})}


def _without_unused_variables(attack: Row) -> Row:
    used = variables_in([attack.get(key) for key in ("setup", "faults", "expect", "assert")])
    vary = attack.get("vary", {})
    for name in reversed(vary):
        if name in used:
            used |= variables_in(vary[name])
    return _without(attack, [("vary", name) for name in vary if name not in used])


def _valid(loader: Loader, attack: Row) -> bool:
    try:
        loader.check(attack)
    except InputError:
        return False
    return True
