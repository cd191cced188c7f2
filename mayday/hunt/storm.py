"""Runs that carry many faults at once, each on its own subject or tool, so that few are needed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

from mayday.analysis.reaim import MOST_TIMES
from mayday.core.calls import Row
from mayday.core.world import Mutation, World
from mayday.gateway.faults import KINDS
from mayday.gateway.faults.fields import FieldFault
from mayday.hunt.books import Mix
from mayday.hunt.menu import takes
from mayday.hunt.sites import Path, Spot

_CANDIDATES = 48
"""How many are weighed for one place in a run."""
_CLOCK_ONLY = ("slow_reply", "clock_skew")
_SWARM_SHARE = 0.25
"""The runs that keep to a random subset of the kinds, since one kind can mask another."""
_OUTAGE_SHARE = 0.2
"""The runs in which a read that bears on every subject may fail for good."""


@dataclass(frozen=True)
class Stage:
    """Books, and the calls that the agent makes on them with no fault."""

    setup: Row
    seed: int
    mix: Mix
    path: Path
    start: str
    """A hash of the books."""


@dataclass(frozen=True)
class Probe:
    """One fault, two on one call, or one and then another in the recovery from it."""

    first: Row
    second: Row | None = None
    later: int = 0
    """For a fault in recovery: on which of its tool's calls after the first fault."""

    @cached_property
    def kinds(self) -> str:
        both = (self.first, self.second or {})
        return str([(f.get("kind"), f.get("tool"), f.get("times")) for f in both])

    @cached_property
    def form(self) -> str:
        return str((self.first, self.second, self.later))


@dataclass
class Storm:
    faults: list[Row] = field(default_factory=list)
    counted: list[tuple[range, tuple[str, ...]]] = field(default_factory=list)
    """For each probe: the places of its faults, and the counts that it raised."""


class Storms:
    def __init__(self, world: World, menu: Mapping[str, Sequence[Row]], rng: Random) -> None:
        self._world, self._menu, self._rng = world, menu, rng
        self._tried: dict[str, float] = defaultdict(float)
        self._recoveries: dict[str, dict[str, list[Probe]]] = defaultdict(dict)
        self._probes: dict[tuple[str, tuple[str, ...]], tuple[list[Probe], ...]] = {}
        self.favoured: Collection[tuple[str, str]] = ()
        """Kinds and tools that have broken this agent or another."""

    def plan(self, stage: Stage, size: int, allows: Callable[[list[Row]], bool]) -> Storm:
        rng, storm = self._rng, Storm()
        swarm = rng.random() < _SWARM_SHARE
        kinds = {kind for kind in KINDS if not swarm or rng.random() < 0.5}
        outage = rng.random() < _OUTAGE_SHARE
        taken: set[tuple[str, str]] = set()
        for spot in self._places(stage.path):
            if len(storm.counted) == size:
                break
            for probe in self._ranked(stage, spot, kinds, outage or bool(spot.subject)):
                tools = {(f["tool"], spot.subject) for f in (probe.first, probe.second) if f}
                faults = None if tools & taken else self._placed(probe, stage, spot)
                whole = [*storm.faults, *(faults or [])]
                if faults and allows(whole):
                    counts = _counts(probe, spot)
                    for count in counts:
                        self._tried[count] += 1
                    storm.counted.append((range(len(storm.faults), len(whole)), counts))
                    storm.faults, taken = whole, taken | tools
                    break
        return storm

    def observe(self, storm: Storm, stage: Stage, path: Path, fired: Sequence[bool]) -> None:
        """Learn the calls of recovery. What did not fire comes up again sooner."""
        for places, counts in storm.counted:
            if not all(fired[place] for place in places):
                for count in counts:
                    self._tried[count] -= 0.5
        for spot in path.spots:
            if spot.subject and spot.tool.effect == "write" and len(spot.effect.faults) == 1:
                self._learn_recovery(storm, stage, path, spot)

    def _learn_recovery(self, storm: Storm, stage: Stage, path: Path, hit: Spot) -> None:
        own = (hit.effect.faults[0], hit.tool.name, hit.subject)
        fault = next(
            (f for f in storm.faults if (f["kind"], f["tool"], f.get("subject")) == own), {}
        )
        if not fault or "change" in fault or hit.site not in stage.path.sites:
            return
        first = {k: v for k, v in fault.items() if k not in ("subject", "call", "times")}
        seen: set[str] = set()
        for spot in path.spots[hit.place + 1 :]:
            if spot.subject != hit.subject or spot.tool.name in seen:
                continue
            seen.add(spot.tool.name)
            if spot.site not in stage.path.sites and spot.site not in self._recoveries[own[1]]:
                self._recoveries[own[1]][spot.site] = [
                    Probe(first, second, 1)
                    for plain in self._menu[spot.tool.name]
                    for second in _repeated(plain)
                ]

    def _places(self, path: Path) -> Iterator[Spot]:
        """One call for each tool and subject, writes first."""
        rng = self._rng
        places: dict[tuple[str, str], list[Spot]] = defaultdict(list)
        for spot in path.spots:
            places[spot.tool.name, spot.subject].append(spot)
        labelled = {tool for tool, subject in places if subject}
        spots = [
            rng.choice(s) for (t, subject), s in places.items() if subject or t not in labelled
        ]
        rng.shuffle(spots)
        for spot in sorted(spots, key=lambda s: rng.random() + (s.tool.effect != "write") / 2):
            # Failed reads on a subject may excuse what its writes' faults would have shown.
            if spot.tool.effect == "write" or not spot.subject or rng.random() < 0.3:
                yield spot

    def _ranked(self, stage: Stage, spot: Spot, kinds: set[str], lasting: bool) -> list[Probe]:
        rng, tried = self._rng, self._tried
        changes = tuple(_concerned(stage, spot).changes)
        if (spot.tool.name, changes) not in self._probes:
            self._probes[spot.tool.name, changes] = _probes(self._menu[spot.tool.name], changes)
        singles, stacked = self._probes[spot.tool.name, changes]
        groups = [singles]
        if spot.tool.effect == "write":
            untried = sum(not tried[probe.form] for probe in singles) / len(singles)
            known = list(self._recoveries[spot.tool.name].values()) if spot.subject else []
            if rng.random() > untried:
                groups = [singles, stacked, stacked, rng.choice(known or [stacked])]
        group = rng.choice(groups)
        fitting = [
            probe
            for probe in rng.sample(group, min(len(group), _CANDIDATES))
            if {f["kind"] for f in (probe.first, probe.second) if f} <= kinds
            and (lasting or probe.first.get("times") != "always")
        ]

        def staleness(probe: Probe) -> float:
            weight = 0.5 if (probe.first["kind"], spot.tool.name) in self.favoured else 1
            # An outage excuses much, and a fault that only moves the clock adds little to another.
            dull = probe.first.get("times") == "always" or (
                probe.second is not None and probe.first["kind"] in _CLOCK_ONLY
            )
            return weight * (sum(tried[c] for c in _counts(probe, spot)) + 2 * dull + rng.random())

        return sorted(fitting, key=staleness)

    def _placed(self, probe: Probe, stage: Stage, spot: Spot) -> list[Row] | None:
        path, second = stage.path, probe.second
        first = path.aim(self._filled(probe.first, stage, spot), spot)
        if first is None or second is None:
            return [first] if first else None
        if not probe.later:
            stacked = path.aim(second, spot)
            return [first, stacked] if stacked else None
        earlier = len(path.calls_before(spot, second["tool"])) + (second["tool"] == first["tool"])
        return [first, {**second, "subject": spot.subject, "call": earlier + probe.later}]

    def _filled(self, fault: Row, stage: Stage, spot: Spot) -> Row:
        """Turned on the rows of the subject that the agent is about to decide."""
        rng, kind, mutation = self._rng, fault["kind"], _concerned(stage, spot)
        if "change" in fault:
            return {**fault, "change": mutation.changes[fault["change"]]}
        rows = spot.rows
        shown = [label for label in mutation.labels if stage.path.labels.get(label) in rows]
        if shown and takes(kind, "missing"):
            return {**fault, "missing": [rng.choice(shown)]}
        if not shown or not takes(kind, "row"):
            return fault
        made = KINDS[kind]
        spoiled = made.fields_of(spot.tool) if issubclass(made, FieldFault) else []
        named = {"field": rng.choice(spoiled)} if spoiled else {}
        return {**fault, "row": rng.choice(shown), **named}


def _counts(probe: Probe, spot: Spot) -> tuple[str, ...]:
    return probe.kinds, probe.form, f"{probe.kinds} at {spot.site}"


def _concerned(stage: Stage, spot: Spot) -> Mutation:
    """The mutation whose subject the call is about, or the next write is."""
    ahead = (s.subject for s in stage.path.spots[spot.place :] if s.tool.effect == "write")
    subject = spot.subject or next(filter(None, ahead), "")
    return next((m for m in stage.mix.values() if subject in m.labels), Mutation({}))


def _repeated(fault: Row) -> list[Row]:
    """As often as must be ridden out, which shows all that once would; and for good."""
    if not KINDS[fault["kind"]].damages:
        return [fault]
    return [{**fault, "times": MOST_TIMES}, {**fault, "times": "always"}]


def _probes(menu: Sequence[Row], changes: Sequence[str]) -> tuple[list[Probe], list[Probe]]:
    """Single faults; and those that let a write through, over those that change its fate."""
    named = [{**f, "change": name} for f in menu if takes(f["kind"], "change") for name in changes]
    faults = [*menu, *(fault for fault in named if "when" not in fault)]
    stacked = [
        Probe(outer, inner)
        for outer in faults
        for inner in menu
        if not KINDS[outer["kind"]].damages
        and (KINDS[inner["kind"]].on == "write" or inner["kind"] == "agent_restart")
        and outer["kind"] != inner["kind"]
        and (outer["kind"], outer.get("when")) != ("agent_restart", "before")
    ]
    return [Probe(one) for fault in faults for one in _repeated(fault)], stacked
