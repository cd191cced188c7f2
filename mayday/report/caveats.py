"""What some results leave unchecked, and what went wrong in judging them, worded once."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from rich.console import RenderableType

from mayday.core.verdict import Result
from mayday.evaluator.evaluate import CRASHED
from mayday.report.text import line

_MOST_WARNINGS = 3
_MOST_NAMES = 6


class Caveats(Struct, frozen=True):
    unchecked: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    crashes: tuple[str, ...] = ()
    """Each check that raised, with its exception."""

    def plus(self, results: Iterable[Result]) -> "Caveats":
        unchecked, warnings = dict.fromkeys(self.unchecked), dict.fromkeys(self.warnings)
        crashes = {said.partition(CRASHED)[0]: said for said in self.crashes}
        for result in results:
            unchecked.update(dict.fromkeys(result.unchecked))
            warnings.update(dict.fromkeys(result.warnings))
            for said in (said for said in result.doubts if CRASHED in said):
                crashes.setdefault(said.partition(CRASHED)[0], said)
        return Caveats(_merged(unchecked), (*warnings,)[:_MOST_WARNINGS], (*crashes.values(),))

    def sentences(self, crashes: bool = True) -> list[str]:
        """Leave `crashes` out where each run's doubts are shown anyway."""
        warned = (*self.crashes[: None if crashes else 0], *self.warnings)
        left_out = [f"Not checked: {'; '.join(self.unchecked)}."] if self.unchecked else []
        return [*(f"Warning: {said}." for said in warned), *left_out]

    def lines(self, crashes: bool = True) -> Iterator[RenderableType]:
        for said in self.sentences(crashes):
            yield line(said, "yellow" if said.startswith("Warning") else "dim")


def caveats_of(results: Iterable[Result]) -> Caveats:
    return Caveats().plus(results)


def _merged(unchecked: Iterable[str]) -> tuple[str, ...]:
    """Each kind once, with the fields that any result names in brackets after it."""
    kinds: dict[str, dict[str, None]] = {}
    for said in unchecked:
        kind, _, names = said.removesuffix(")").partition(" (")
        kinds.setdefault(kind, {}).update(dict.fromkeys(filter(None, names.split(", "))))
    return tuple(f"{kind} ({_few([*names])})" if names else kind for kind, names in kinds.items())


def _few(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMES]) + (", and more" if len(names) > _MOST_NAMES else "")
