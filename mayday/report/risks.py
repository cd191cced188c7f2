"""Runs grouped by the family of their attack, and the risks that no run met."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mayday.attack.instance import concrete
from mayday.attack.parts import fault_part
from mayday.core.calls import Row
from mayday.core.secrets import Secrets
from mayday.core.verdict import Result
from mayday.core.world import World
from mayday.gateway.faults import KINDS
from mayday.report.rates import rate
from mayday.report.records import Rate, TrainingAttack, Untested

Tried = tuple[Row, int, Result]
"""An attack, the seed of an instance, and how it went."""

_SAMPLED_RUNS = 20


def family_of(attack: Row) -> str:
    return str(attack.get("family") or "unsorted")


def description_of(attack: Row) -> str:
    return " ".join(str(Secrets().conceal(attack.get("description") or "")).split())


def described(attacks: Iterable[Row]) -> list[TrainingAttack]:
    """By family and id."""
    told = (TrainingAttack(one["id"], family_of(one), description_of(one)) for one in attacks)
    return sorted(told, key=lambda one: (one.family, one.id))


def by_family(attacks: Iterable[tuple[Row, Sequence[Result]]]) -> dict[str, Rate]:
    families: dict[str, list[Sequence[Result]]] = {}
    for attack, results in attacks:
        families.setdefault(family_of(attack), []).append(results)
    return {name: rate(families[name]) for name in sorted(families)}


def untested(world: World, runs: Iterable[Tried]) -> Untested:
    """A fault counts as tested only if it fired, in one of the first runs of its attack."""
    seen: Counter[str] = Counter()
    fired: set[tuple[str, str]] = set()
    for attack, seed, result in runs:
        seen[attack["id"]] += 1
        if attack.get("faults") and seen[attack["id"]] <= _SAMPLED_RUNS and result.calls:
            idle = {*result.unfired, *result.averted}
            fired.update(
                (fault["kind"], fault.get("tool", ""))
                for fault in concrete(attack, seed, world)["faults"]
                if not idle & {fault_part(fault), fault["kind"]}
            )
    return beyond(world, fired)


def beyond(world: World, fired: Iterable[tuple[str, str]]) -> Untested:
    """From the faults that fired, each as its kind and its tool."""
    met = {name for fault in fired for name in fault}
    return Untested(
        faults=[kind for kind in KINDS if kind not in met],
        tools=[tool for tool in world.tool if tool not in met],
    )
