"""What is known to break the agent, so that no run is spent on finding it again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mayday.attack.loader import Attack
from mayday.core.calls import Json, Row
from mayday.hunt.books import Mix


@dataclass(frozen=True)
class Culprit:
    faults: tuple[tuple[str, str, object], ...]
    """Kind, tool and times."""
    mutations: frozenset[str]
    """Only for a failure that needs no fault."""
    checks: frozenset[str]
    task: str = ""
    """Likewise only for a failure that needs no fault."""

    @staticmethod
    def of(shrunk: Attack, mix: Mix, checks: Iterable[str]) -> "Culprit":
        faults = tuple(map(_named, shrunk.faults))
        left = set(_texts(shrunk.setup))
        needed = [name for name, one in mix.items() if left & {*(one.labels or one.setup)}]
        if left and not needed:  # only a setting is left, or books that are no mutation
            needed = [name for name, one in mix.items() if left & one.setup.keys()] or [""]
        task = "" if faults else shrunk.task
        return Culprit(faults, frozenset(() if faults else needed), frozenset(checks), task)

    @property
    def is_everywhere(self) -> bool:
        """Whether the agent fails so on ordinary books, with no fault."""
        return not (self.faults or self.mutations or self.task)

    def is_in(self, faults: Sequence[Row], mix: Mix, task: str = "") -> bool:
        held = [_named(fault) for fault in faults]
        for kind, tool, times in self.faults:
            same = [h for h in held if h[:2] == (kind, tool) and _number(h[2]) >= _number(times)]
            if not same:
                return False
            held.remove(same[0])
        return self.mutations <= mix.keys() and self.task in ("", task)


def _named(fault: Row) -> tuple[str, str, object]:
    return fault["kind"], fault.get("tool", ""), fault.get("times", 1)


def _number(times: object) -> float:
    return times if isinstance(times, int) else float("inf")


def _texts(value: Json) -> Iterable[str]:
    if isinstance(value, dict):
        return [*value, *_texts(list(value.values()))]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []
