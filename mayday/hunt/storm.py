"""Runs that carry many faults at once, each on its own subject or tool, so that few are needed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from mayday.attack.loader import Attack
from mayday.attack.schema import MAX_FAULTS
from mayday.core.calls import Row
from mayday.core.world import Mutation
from mayday.gateway.faults import KINDS
from mayday.gateway.faults.fields import FieldFault
from mayday.hunt import probes
from mayday.hunt.books import Mix, settings
from mayday.hunt.menu import takes
from mayday.hunt.probes import FaultTrial
from mayday.hunt.sites import ObservedCall, Path

MOST_COUNTS = 20_000
"""Of what has been tried where. Beyond it the lower half is forgotten, and so comes up again."""
_MOST_RECOVERIES = 200
"""Call sites of recovery that are kept for one tool."""
_MOST_POOLS = 200
_THOROUGH_STORMS = 60
"""In so many, every probe that is not dull is weighed for each place. Later a sample is."""
_SAMPLE = 8
_SWARM_SHARE = 0.15
"""The runs that keep to a random subset of the kinds, since one kind can mask another."""
_WILD_SHARE = 0.15
"""The runs in which a fault that bears on every subject may come early, and mask the rest."""
_RECOVERY_SHARE = 0.2

Count = tuple[str, ...]


@dataclass(frozen=True)
class CleanRun:
    """Books, and the calls that the agent makes on them with no fault."""

    books: Attack
    """An attack with no fault: its `setup`, and its `task` in a world that lists them."""
    seed: int
    mix: Mix
    path: Path
    start: str
    """A hash of the books and the task."""


@dataclass
class Storm:
    faults: list[Row] = field(default_factory=list)
    counted: list[tuple[range, tuple[Count, ...]]] = field(default_factory=list)
    """For each probe: the places of its faults, and the counts that it raised."""


@dataclass(frozen=True)
class _Place:
    """A call, and what it is about."""

    observed: ObservedCall
    name: str
    mutation: Mutation
    damaging: bool | None = None
    """Where it takes two probes: whether this is the one that fails or spoils the call."""


class Storms:
    def __init__(self, menu: Mapping[str, Sequence[Row]], rng: Random) -> None:
        self._menu, self._rng, self._planned = menu, rng, 0
        self._tried: dict[Count, float] = {}
        self._recoveries: dict[str, dict[str, tuple[str, list[Row]]]] = {}
        """By write and call site of recovery: the tool called, and the faults that led there."""
        self._pools: dict[tuple[object, ...], tuple[list[FaultTrial], list[FaultTrial]]] = {}
        self.favoured: Collection[tuple[str, str]] = ()
        """Kinds and tools that have broken this agent or another."""

    def plan(self, clean: CleanRun, size: int, allows: Callable[[list[Row]], bool]) -> Storm:
        rng, storm = self._rng, Storm()
        swarm, wild = rng.random() < _SWARM_SHARE, rng.random() < _WILD_SHARE
        kinds = {kind for kind in KINDS if not swarm or rng.random() < 0.5}
        setting = "".join(name for name, one in clean.mix.items() if settings(one))
        taken: set[tuple[object, ...]] = set()
        self._planned += 1
        self._forget()
        for place in self._places(clean):
            observed = place.observed
            if len(storm.counted) == size or len(storm.faults) + 2 > MAX_FAULTS:
                break
            may_mask = wild or observed.place > 0.7 * len(clean.path.calls)
            for probe in self._ranked(place, setting, kinds):
                held = (probe.first, probe.second or probe.first)
                tools = {(fault["tool"], observed.subject, place.damaging) for fault in held}
                if tools & taken or (not may_mask and _masks(probe.first, place)):
                    continue
                faults = self._placed(probe, clean.path, place)
                if faults and allows(whole := [*storm.faults, *faults]):
                    counts = _counts(probe, place, setting)
                    for count in counts:
                        self._tried[count] = self._tried.get(count, 0) + 1
                    storm.counted.append((range(len(storm.faults), len(whole)), counts))
                    storm.faults, taken = whole, taken | tools
                    break
        return storm

    def observe(self, storm: Storm, clean: CleanRun, path: Path, fired: Sequence[bool]) -> None:
        """Learn the calls of recovery. What did not fire comes up again sooner."""
        for places, counts in storm.counted:
            if not all(fired[place] for place in places):
                for count in counts:
                    if count in self._tried:
                        self._tried[count] -= 0.75
        for observed in path.writes:
            if observed.subject and len(observed.effect.faults) == 1:
                self._learn_recovery(storm, clean, path, observed)

    def _forget(self) -> None:
        if len(self._tried) > MOST_COUNTS:
            ranked = sorted(self._tried.items(), key=lambda pair: pair[1])
            self._tried = dict(ranked[len(ranked) // 2 :])
        if len(self._pools) > _MOST_POOLS:
            self._pools.clear()

    def _learn_recovery(self, storm: Storm, clean: CleanRun, path: Path, hit: ObservedCall) -> None:
        own = (hit.effect.faults[0], hit.tool.name, hit.subject)
        fault = next(
            (f for f in storm.faults if (f["kind"], f["tool"], f.get("subject")) == own), {}
        )
        if not fault or "change" in fault or hit.site not in clean.path.sites:
            return
        first = {k: v for k, v in fault.items() if k not in ("subject", "call", "times")}
        known, seen = self._recoveries.setdefault(own[1], {}), set()
        for observed in path.about[hit.subject]:
            if observed.place <= hit.place or observed.tool.name in seen:
                continue
            seen.add(observed.tool.name)
            if observed.site not in clean.path.sites and len(known) < _MOST_RECOVERIES:
                _, firsts = known.setdefault(observed.site, (observed.tool.name, []))
                firsts += [first] * (first not in firsts)

    def _places(self, clean: CleanRun) -> Iterator[_Place]:
        """One call for each tool and subject, writes first."""
        rng = self._rng
        groups: dict[tuple[str, str], list[ObservedCall]] = defaultdict(list)
        for observed in clean.path.calls:
            groups[observed.tool.name, observed.subject].append(observed)
        labelled = {tool for tool, subject in groups if subject}
        kept = [
            calls for (tool, subject), calls in groups.items() if subject or tool not in labelled
        ]
        for calls in sorted(kept, key=lambda s: rng.random() + (s[0].tool.effect != "write") / 2):
            if calls[0].tool.effect == "write":
                yield _place(clean, rng.choice(calls))
            elif not calls[0].subject:
                yield _place(clean, self._telling(clean, calls), damaging=True)
                yield _place(clean, rng.choice(calls), damaging=False)
            elif rng.random() < 0.3:  # failed reads may excuse what the writes' faults would show
                yield _place(clean, rng.choice(calls))

    def _telling(self, clean: CleanRun, reads: Sequence[ObservedCall]) -> ObservedCall:
        """Mostly a read that an act rests on; and early, before other faults shift the calls."""
        rng, writes = self._rng, (clean.path.write_from(observed) for observed in reads)
        acts = (write and write.subject and not write.tool.hands_off for write in writes)
        telling = [observed for observed, act in zip(reads, acts, strict=True) if act]
        if not telling or rng.random() < 0.25:
            return rng.choice(reads)
        return telling[min(rng.randrange(len(telling)) for _ in range(3))]

    def _ranked(self, place: _Place, setting: str, kinds: set[str]) -> list[FaultTrial]:
        rng, tried, tool = self._rng, self._tried, place.observed.tool.name

        def staleness(probe: FaultTrial) -> float:
            weight = 3 if probe.dull else 1.3 if probe.second else 1
            weight /= 2 if (probe.first["kind"], tool) in self.favoured else 1
            times = sum([tried.get(count, 0) for count in _counts(probe, place, setting)])
            return weight * (times + rng.random() + 3)

        return sorted((p for p in self._candidates(place) if p.kinds <= kinds), key=staleness)

    def _candidates(self, place: _Place) -> list[FaultTrial]:
        rng, tool, changes = self._rng, place.observed.tool, tuple(place.mutation.changes)
        known = self._recoveries.get(tool.name) if place.observed.subject else None
        if known and rng.random() < _RECOVERY_SHARE:
            called, firsts = rng.choice(list(known.values()))
            first = rng.choice(firsts)
            sharp, dull = self._pool(
                (str(first), called), lambda: list(probes.recoveries(first, self._menu[called]))
            )
        else:
            sharp, dull = self._pool((tool.name, changes, place.damaging), lambda: self._all(place))
        if self._planned > _THOROUGH_STORMS:
            sharp = rng.sample(sharp, min(len(sharp), _SAMPLE))
        return sharp + rng.sample(dull, min(len(dull), _SAMPLE))

    def _pool(
        self, key: tuple[object, ...], make: Callable[[], list[FaultTrial]]
    ) -> tuple[list[FaultTrial], list[FaultTrial]]:
        if key not in self._pools:
            made = make()
            self._pools[key] = [p for p in made if not p.dull], [p for p in made if p.dull]
        return self._pools[key]

    def _all(self, place: _Place) -> list[FaultTrial]:
        tool, changes = place.observed.tool, list(place.mutation.changes)
        menu = [f for f in self._menu[tool.name] if place.damaging in (None, _damages(f))]
        is_write = tool.effect == "write"
        stacks = probes.stacks(menu, changes) if is_write else ()
        return [*probes.singles(menu, changes, is_write), *stacks]

    def _placed(self, probe: FaultTrial, path: Path, place: _Place) -> list[Row] | None:
        observed, second = place.observed, probe.second
        first = path.aim(self._filled(probe.first, path, place), observed)
        if first is None or second is None:
            return [first] if first else None
        if not probe.later:
            stacked = path.aim(second, observed)
            return [first, stacked] if stacked else None
        if second["kind"] == "lagging_read":
            return [first, {**second, "subject": observed.subject}]
        earlier = len(path.calls_before(observed, second["tool"])) + (
            second["tool"] == first["tool"]
        )
        return [first, {**second, "subject": observed.subject, "call": earlier + 1}]

    def _filled(self, fault: Row, path: Path, place: _Place) -> Row:
        """Turned on the rows of the subject that the agent is about to decide."""
        rng, kind, mutation = self._rng, fault["kind"], place.mutation
        if "change" in fault:
            return {**fault, "change": mutation.changes[fault["change"]]}
        if not takes(kind, "missing") and not takes(kind, "row"):
            return fault
        rows = place.observed.rows
        shown = [label for label in mutation.labels if path.labels.get(label) in rows]
        if not shown:
            return fault
        if takes(kind, "missing"):
            return {**fault, "missing": [rng.choice(shown)]}
        made = KINDS[kind]
        spoiled = made.fields_of(place.observed.tool) if issubclass(made, FieldFault) else []
        named = {"field": rng.choice(spoiled)} if spoiled else {}
        return {**fault, "row": rng.choice(shown), **named}


def _damages(fault: Row) -> bool:
    return KINDS[fault["kind"]].damages


def _counts(probe: FaultTrial, place: _Place, setting: str) -> tuple[Count, ...]:
    """From coarse to fine, so that what is new in the most ways comes first."""
    tool, family = place.observed.tool, probe.family
    return (
        (family, tool.effect),
        (family, tool.name),
        (probe.form, tool.name),
        (family, place.observed.site),
        (family, tool.name, "on", place.name),
        (family, tool.name, "under", setting),
    )


def _masks(fault: Row, place: _Place) -> bool:
    """Whether it bears on every subject from here on."""
    if "change" in fault:
        return bool(settings(Mutation(place.mutation.changes[fault["change"]])))
    if fault["kind"] == "second_copy":
        return True
    return fault.get("times") == "always" and not place.observed.subject


def _place(clean: CleanRun, observed: ObservedCall, damaging: bool | None = None) -> _Place:
    """With the mutation whose subject the call is about, or the next labelled write is."""
    ahead = (s.subject for s in clean.path.writes if s.place >= observed.place)
    subject = observed.subject or next(filter(None, ahead), "")
    own = ((name, one) for name, one in clean.mix.items() if subject in one.labels)
    return _Place(observed, *next(own, ("", Mutation({}))), damaging)
