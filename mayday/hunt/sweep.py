"""The systematic search: each fault at each call site, then more at the calls of recovery."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

from msgspec import Struct

from mayday.core.calls import Row
from mayday.hunt.sites import ObservedCall, Path, distinct

Test = Callable[[list[Row]], bool]

MOST_WAITING = 2_000
"""Runs kept to build on, at one depth. Beyond it the next depth is never called complete."""
SAMPLED_RUNS = 2_000
"""A depth that cannot be called complete gets so many runs, and the search goes deeper."""
DEEPEST = 8
_SAMPLED_FAULTS = 4
_MOST_BEHAVIOURS = 20_000


class Level(Struct, kw_only=True):
    """The runs with so many faults."""

    faults: int
    survived: int = 0
    failed: int = 0
    complete: bool = False
    """Whether every case was run and judged."""


@dataclass(frozen=True)
class Lineage:
    faults: list[Row]
    sites: frozenset[str]
    """Those of the runs that it was built on."""


@dataclass(frozen=True)
class _Parent:
    lineage: Lineage
    further: list[Row]
    """Each fault that is to be added to its own, one at a time."""


class Sweep:
    def __init__(
        self, clean: Path, menu: Mapping[str, Sequence[Row]], rng: Random, in_full: int = 2
    ) -> None:
        """Up to the depth `in_full`, every case is run even if no claim can come of it."""
        self.levels = [Level(faults=1)]
        self.call_sites = len(clean.sites)
        self._menu, self._rng, self._in_full = menu, rng, in_full
        self._shared: dict[str, Row] = {}
        """One copy of each aimed fault, for all the runs that wait with it."""
        first = _Parent(Lineage([], clean.sites), list(self._aimed(clean, distinct(clean.calls))))
        self._now, self._next = deque([first]), deque[_Parent]()
        self._behaviours: set[str] = set()
        self._out = self._taken = 0
        self._whole = self._next_whole = in_full > 1

    @property
    def is_provable(self) -> bool:
        """Whether finishing this depth would show that the agent survives all of it."""
        return self._whole and not self.levels[-1].failed

    @property
    def is_over(self) -> bool:
        return not (self._now or self._next or self._out)

    def take(self, is_fair: Test, allows: Test) -> Lineage | None:
        """The next case, or None while a depth's last results are awaited, and at the end."""
        if self._taken >= SAMPLED_RUNS and not self._whole and len(self.levels) > self._in_full:
            self._now.clear()
        while self._now:
            parent = self._now.popleft()
            if not parent.further:
                continue
            faults = [*parent.lineage.faults, parent.further.pop()]
            self._now.append(parent)  # in turns, so that a short hunt sees some of each
            if not is_fair(faults):
                continue
            if allows(faults):
                self._out, self._taken = self._out + 1, self._taken + 1
                return Lineage(faults, parent.lineage.sites)
            self._whole = False
        self._advance()
        return self.take(is_fair, allows) if self._now else None

    def failed(self) -> None:
        self.levels[-1].failed += 1
        self._next_whole = False
        self._back()

    def unjudged(self) -> None:
        self._whole = False
        self._back()

    def idle(self) -> None:
        """The last fault found nothing to act on, so the case equals one already run."""
        self._back()

    def survived(self, lineage: Lineage, path: Path) -> None:
        self.levels[-1].survived += 1
        if len(self._next) >= MOST_WAITING or len(self.levels) == DEEPEST:
            self._next_whole = False
        elif further := self._further(lineage, path):
            self._next.append(_Parent(Lineage(lineage.faults, lineage.sites | path.sites), further))
        self._back()

    def _further(self, lineage: Lineage, path: Path) -> list[Row]:
        hit = [observed for observed in path.calls if observed.effect.faults][-1:]
        # A write that got through one fault can meet another.
        calls = [s for s in hit if s.tool.effect == "write" and s.effect.changes]
        if (behaviour := path.behaviour()) not in self._behaviours:
            if len(self._behaviours) < _MOST_BEHAVIOURS:
                self._behaviours.add(behaviour)
            later = path.calls[hit[0].place + 1 :] if hit else []
            calls += distinct(observed for observed in later if observed.site not in lineage.sites)
        own = {(f["kind"], f["tool"], f.get("call")) for f in lineage.faults}
        aimed = self._aimed(path, calls)
        new = (f for f in aimed if (f["kind"], f["tool"], f.get("call")) not in own)
        in_full = len(self.levels) < self._in_full or (self._whole and self._next_whole)
        return list(islice(new, None if in_full else _SAMPLED_FAULTS))

    def _back(self) -> None:
        self._out -= 1
        if not any(parent.further for parent in self._now):
            self._now.clear()
            self._advance()

    def _advance(self) -> None:
        if self._out:
            return
        self.levels[-1].complete = self._whole
        if self._next:
            self._now, self._next = self._next, deque()
            self._whole, self._next_whole = self._whole and self._next_whole, True
            self._behaviours.clear()
            self._shared.clear()
            self._taken = 0
            self.levels.append(Level(faults=len(self.levels) + 1))

    def _aimed(self, path: Path, calls: Sequence[ObservedCall]) -> Iterator[Row]:
        pairs = [
            (fault, observed) for observed in calls for fault in self._menu[observed.tool.name]
        ]
        self._rng.shuffle(pairs)
        for fault, observed in pairs:
            if aimed := path.aim(fault, observed):
                yield self._shared.setdefault(str(aimed), aimed)
