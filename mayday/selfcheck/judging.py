"""Whether each planted defect is caught, and whether the two checkers agree."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from msgspec import Struct, structs

from mayday.core import targets
from mayday.core.calls import Row
from mayday.core.defects import CHECKER, Defect, Selfcheck
from mayday.core.errors import InputError, unknown
from mayday.core.trace import Effect, RunSpec, Trace
from mayday.core.verdict import Result
from mayday.evaluator.evaluate import checks_of, evaluate
from mayday.runner.fairness import CAREFUL
from mayday.runner.run import load_world, run
from mayday.selfcheck.general import general_defects
from mayday.selfcheck.planting import Planting


class Planted(Struct, frozen=True, kw_only=True):
    place: str
    story: str
    caught_by: str
    fired_on: str | None
    caught: bool
    witness: str
    """What caught it, in its own words; or why it does not count."""
    steps: tuple[int, ...] = ()


class SelfcheckRecord(Struct, frozen=True, kw_only=True):
    world: str
    passed: bool
    disabled: list[str]
    defects: list[Planted]
    untested_checks: list[str]
    compared: int
    """The runs whose final state the second checker rebuilt."""
    verdicts_compared: int
    disagreements: list[str]


class Examination:
    def __init__(self, target: str, seed: int = 0, without: Collection[str] = ()) -> None:
        """`without` names checks to switch off, which a sound selfcheck must notice."""
        self._target, self._seed, self._without = target, seed, without
        self._world = world = load_world(target)
        if not world.selfcheck or CAREFUL not in world.agents:
            raise InputError(
                f"the world {world.name!r} cannot be selfchecked; it needs `selfcheck` and an "
                f"agent named {CAREFUL}"
            )
        self._kit: Selfcheck = targets.load(world.selfcheck, "selfcheck")
        if not isinstance(self._kit, Selfcheck):
            raise InputError(f"{world.selfcheck} is not a Selfcheck")
        own = [check.name for check in world.checks]
        for name in without:
            if name not in own:
                raise InputError(unknown("check of this world", name, own))
        self._judge = replace(world, checks=[c for c in world.checks if c.name not in without])
        self._compared = self._verdicts = 0
        self._disagreements: list[str] = []

    def run(self, attacks: Sequence[Row] = ()) -> SelfcheckRecord:
        """The checkers are also compared on each of the world's agents under these attacks."""
        world = self._world
        defects = [self._planted(d) for d in (*self._kit.defects, *general_defects(world))]
        for attack in attacks:
            # Both are to judge by the rules, not by what the attack's author expected.
            bare = {key: part for key, part in attack.items() if key != "expect"}
            for name, agent in world.agents.items():
                if agent.label == "scripted":
                    trace = run(self._spec(bare, agent.target))
                    self._compare(f"{name} on {attack['id']}", trace, evaluate(trace, self._judge))
        untested = [c for c in checks_of(world) if all(d.caught_by != c for d in defects)]
        return SelfcheckRecord(
            world=world.name,
            passed=all(d.caught for d in defects) and not untested and not self._disagreements,
            disabled=list(self._without),
            defects=defects,
            untested_checks=untested,
            compared=self._compared,
            verdicts_compared=self._verdicts,
            disagreements=self._disagreements,
        )

    def _spec(self, attack: Row, agent: str, version: Row | None = None) -> RunSpec:
        return RunSpec(
            world=self._target, agent=agent, attack=attack, seed=self._seed, version=version
        )

    def _planted(self, defect: Defect) -> Planted:
        careful = self._world.agents[CAREFUL].target
        control = run(self._spec(defect.attack, careful))
        healthy = evaluate(control, self._judge)
        sound = not self._compare(f"the control of '{defect.story}'", control, healthy)
        spec = self._spec(defect.attack, careful, defect.guard)
        trace, fired_on = Planting(defect, self._world, spec).run()
        result = evaluate(trace, self._judge)
        if defect.caught_by == CHECKER:
            proofs = [(text, tuple[int, ...]()) for text in self._state_differences(trace)]
        else:
            self._compare(f"'{defect.story}'", trace, result)
            own = (v for v in result.violations if v.check == defect.caught_by)
            proofs = [(violation.message, violation.steps) for violation in own]
        objections = {
            "the run does not pass even without the defect": healthy.verdict != "pass" or not sound,
            "the defect never fired": fired_on is None,
            f"{defect.caught_by} did not notice": not proofs,
        }
        objection = next((text for text, holds in objections.items() if holds), None)
        witness, steps = (objection, ()) if objection else proofs[0]
        return Planted(
            place="agent" if defect.agent else "guard" if defect.guard else "simulator",
            story=defect.story,
            caught_by=defect.caught_by,
            fired_on=fired_on,
            caught=objection is None,
            witness=witness,
            steps=steps,
        )

    def _compare(self, name: str, trace: Trace, result: Result) -> list[str]:
        opinion, found = self._kit.checker(_blinded(trace)), self._state_differences(trace)
        sides = (
            ("harm", opinion.harmed, result.harmed),
            ("a failure", opinion.failed, bool(result.violations)),
        )
        for what, theirs, ours in sides:
            if theirs is not None and theirs != ours:
                found.append(f"only {CHECKER if theirs else 'the evaluator'} sees {what}")
        self._compared += 1
        self._verdicts += opinion.failed is not None
        self._disagreements += [f"{name}: {text}" for text in found[:1]]
        return found

    def _state_differences(self, trace: Trace) -> list[str]:
        rebuilt = self._kit.checker(_blinded(trace)).facts
        return list(_differences(rebuilt, self._kit.facts(trace.final_state())))


def _differences(rebuilt: Iterable[str], logged: Iterable[str]) -> Iterator[str]:
    by_calls, by_log = Counter(rebuilt), Counter(logged)
    yield from (f"by the calls, but not by the log: {fact}" for fact in sorted(by_calls - by_log))
    yield from (f"by the log, but not by the calls: {fact}" for fact in sorted(by_log - by_calls))


def _blinded(trace: Trace) -> Trace:
    def bare(effects: Iterable[Effect]) -> list[Effect]:
        return [
            structs.replace(e, changes=tuple(c for c in e.changes if c.author != "agent"))
            for e in effects
        ]

    steps = [structs.replace(step, effects=tuple(bare(step.effects))) for step in trace.steps]
    return structs.replace(trace, steps=steps, late=bare(trace.late))
