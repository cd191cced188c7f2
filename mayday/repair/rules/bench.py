"""Makes a write again in the sandbox, changed or on changed books, and asks who blames it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mayday.analysis.lab import Case, Lab
from mayday.core.calls import Call, Json
from mayday.core.canonical import canonical_record
from mayday.core.seeds import content_hash
from mayday.core.trace import Edit, Trace, applied
from mayday.core.verdict import Result
from mayday.interventions.rules.terms import CALL, SETTING, path_of, side_of
from mayday.repair.probing import Play, Sample, played
from mayday.repair.rules.cells import Ground, Place, like
from mayday.repair.rules.view import Example, View

MOST_EXPERIMENTS = 400
"""For one tool, each time that its rule is learned. What is left untried only watches."""
ANSWER_KEY = "the answer key"
_ATTACKS_OWN = ("assert", "forbid")


@dataclass(frozen=True)
class Trial:
    """A write to make in the place of an example's."""

    base: Example
    call: Call
    edits: tuple[Edit, ...] = ()
    before: tuple[Call, ...] = ()
    """Further writes to make first."""

    def editing(self, *edits: Edit) -> "Trial":
        return replace(self, edits=(*self.edits, *edits))


@dataclass(frozen=True)
class Made:
    sample: Sample | None
    """None if the write failed, or could not be judged."""
    standing: frozenset[str]
    in_key: bool


class Bench:
    def __init__(self, lab: Lab, view: View, made: dict[str, Made]) -> None:
        """`made` holds the experiments made so far, and outlives the bench."""
        self.view, self.world = view, lab.world
        self.results: list[Example] = []
        self._lab, self._made = lab, made
        self._known: dict[str, Example | None] = {}
        self._trials: dict[Example, Trial] = {}
        self._grounds: dict[Example, Ground | None] = {}

    def trial(self, example: Example) -> Trial:
        """The one that makes it again as it was."""
        return self._trials.get(example) or Trial(example, example.sample.call)

    def ground(self, example: Example) -> Ground | None:
        if example not in self._grounds:
            play = self._play(self.trial(example))
            ((samples, result, trace),) = played(self._lab, [play])
            made = self._summed_up(play, samples, result, trace)
            self._made.setdefault(_key(play), made)
            self._grounds[example] = None
            if trace and made.sample:
                changes = [c for e in trace.steps[-1].effects for c in e.changes]
                state = trace.state_after(len(trace.steps) - 1)
                self._grounds[example] = Ground(trace.start, state, changes, made.standing)
        return self._grounds[example]

    def one(self, trial: Trial | None) -> Example | None:
        return self.run([trial])[0] if trial else None

    def run(self, trials: Sequence[Trial]) -> list[Example | None]:
        """None for a write that fails or cannot be judged, and once the budget is spent."""
        plays = [self._play(trial) for trial in trials]
        keys = list(map(_key, plays))
        new = {
            k: pair for k, *pair in zip(keys, trials, plays, strict=True) if k not in self._known
        }
        wanted = list(new.items())[: max(MOST_EXPERIMENTS - len(self._known), 0)]
        bases = [self._play(Trial(t.base, t.base.sample.call)) for t in trials] * bool(wanted)
        every = {key: plays[keys.index(key)] for key, _ in wanted} | {_key(p): p for p in bases}
        unmade = {key: play for key, play in every.items() if key not in self._made}
        outcomes = played(self._lab, list(unmade.values()))
        for (key, play), outcome in zip(unmade.items(), outcomes, strict=True):
            self._made[key] = self._summed_up(play, *outcome)
        for key, _ in wanted:
            place = keys.index(key)
            self._known[key] = self._judged(trials[place], key, _key(bases[place]))
        return [self._known.get(key) for key in keys]

    def changed(self, example: Example, values: Mapping[str, Json]) -> Trial | None:
        """Its trial, with new values for some terms. None if one of them is kept nowhere."""
        trial = self.trial(example)
        for term, value in values.items():
            if side_of(term) == CALL:
                given = next(iter(example.values(term)), None)
                trial = replace(
                    trial, call=trial.call.with_value(path_of(term), like(value, given))
                )
                continue
            places, ground = self.places(example, term), self.ground(example)
            if not places or not ground:
                return None
            edits = (ground.edit(place, dict.fromkeys(cells, value)) for place, cells in places)
            trial = trial.editing(*edits)
        return trial

    def places(self, example: Example, term: str) -> list[tuple[Place, list[str]]]:
        """For each record on the term's side: its row in the books, and the cells that it shows."""
        side, path, view = side_of(term), path_of(term), self.view
        if not self.can_edit or (side != SETTING and side not in view.sources):
            return []
        if (ground := self.ground(example)) is None:
            return []
        if side == SETTING and (settings := view.settings):
            places, path = [_holding(ground, path)], settings.value
        else:
            rows = example.facts.sides.get(side, ())
            places = [ground.place(row, view.specs[side]) for row in rows]
        values = example.values(term)
        found = [(p, ground.cells(p, path, v)) for p, v in zip(places, values, strict=False) if p]
        return [(place, cells) for place, cells in found if cells]

    @property
    def can_edit(self) -> bool:
        """Books that cannot be rewound cannot be forced either."""
        return "partial_write" not in self.world.unable

    def _play(self, trial: Trial) -> Play:
        sample = trial.base.sample
        assert sample.case, "every probed sample has its case"
        # An attack's assertions speak of its own run, so they judge only what it called bad.
        kept = sample.case.attack.without(*(() if sample.blamed else _ATTACKS_OWN))
        script = [*sample.earlier, *trial.before, trial.call]
        return Play(Case(kept, sample.case.seed), script, edits=trial.edits)

    def _summed_up(
        self, play: Play, samples: list[Sample], result: Result, trace: Trace | None
    ) -> Made:
        harm = (v for v in result.violations if v.harm and not v.compared and v.act is None)
        standing = frozenset(violation.check for violation in harm)
        last = samples[-1] if samples else None
        crashed = any(doubt.startswith(("the check", "the run")) for doubt in result.doubts)
        if not trace or not last or crashed or len(last.earlier) + 1 < len(play.script):
            return Made(None, standing, False)
        if not any(e.changes for e in trace.steps[-1].effects if e.origin != "world"):
            return Made(None, standing, False)  # a write that did nothing is neither good nor bad
        kept = replace(last, before={}, after={}, reads_after=())
        return Made(kept, standing, self._is_in_key(last.call, trace))

    def _is_in_key(self, call: Call, trace: Trace) -> bool:
        if self.world.answer_key is None:
            return False
        edited = [c for e in trace.effects() if e.origin == "world" for c in e.changes]
        try:
            answers = self.world.answer_key(applied(trace.start, edited), trace.task)
        except Exception:  # the user's key was not written for such books, so it has no opinion
            return True
        return any(a.write and self._plain(a.write) == self._plain(call) for a in answers.values())

    def _plain(self, call: Call) -> object:
        tool = self.world.tool[call.tool]
        prose = [path for path, arg in tool.arguments.by_path.items() if arg.type == "text"]
        return call.tool, canonical_record(call.without(tool.idempotency, *prose).args, tool.args)

    def _judged(self, trial: Trial, key: str, base_key: str) -> Example | None:
        made, base = self._made[key], self._made[base_key]
        if made.sample is None:
            return None
        blamed = made.sample.blamed | (made.standing - base.standing)
        # The key has one right write for each subject, so it can judge other books, and no more.
        same = trial.call == trial.base.sample.call and not trial.before
        if same and base.in_key and not made.in_key and not blamed:
            blamed = frozenset([ANSWER_KEY])
        heard = trial.base.sample.heard
        seen = self.view.example(replace(made.sample, blamed=blamed, heard=heard))
        example = Example(seen.sample, seen.facts, trial.base.unit)
        self._trials[example] = trial
        self.results.append(example)
        return example


def _key(play: Play) -> str:
    return content_hash(play.case, play.script, play.edits)


def _holding(ground: Ground, name: str) -> Place | None:
    """The row of the books that holds a setting's name."""
    rows = ((t, key, row) for t, rows in ground.state.items() for key, row in rows.items())
    return next(((t, key) for t, key, row in rows if key == name or name in row.values()), None)
