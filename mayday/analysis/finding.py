"""From one failed run to a finding: shrunk, proved fair, explained, and ready to commit."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import json

from mayday.analysis.explain import Explanation, explain, worst
from mayday.analysis.lab import Case, Lab
from mayday.analysis.shrink import Allows, Shrinker, Shrunk
from mayday.attack.due import with_due
from mayday.attack.instance import concrete
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import parts_of
from mayday.attack.schema import ATTACK_FORMAT, DRAWN_FROM
from mayday.core import document
from mayday.core.books_file import as_written, laid_over
from mayday.core.calls import Call, Row
from mayday.core.errors import InputError
from mayday.core.secrets import REMOVED
from mayday.core.seeds import content_hash
from mayday.core.stock import Stock, among, slimmed, whole
from mayday.core.stored import attack_without_secrets, run_id
from mayday.core.trace import Trace
from mayday.core.verdict import Result, Violation
from mayday.core.world import World
from mayday.interventions.version import Version
from mayday.runner.run import load_world

Fairness = Callable[[Case], bool | None]
"""Whether some agent is known to pass a case. None where that cannot be tried."""

_HEAD = ("format", "id", "world", "family", "severity", "description")
_ORDER = (*_HEAD, "task", "vary", "setup", "faults")


@dataclass(frozen=True)
class PackedRun:
    """A finding's run. A long campaign holds hundreds, so the trace is kept small until needed."""

    id: str
    packed: bytes
    stocks: tuple[Stock, ...] = ()

    @classmethod
    def of(cls, result: Result, trace: Trace) -> Self:
        slim, stocks = slimmed(trace)
        return cls(run_id(result, trace), zlib.compress(json.encode(slim)), stocks)


@dataclass(frozen=True)
class Signs:
    """What a finding's run shows of where it went wrong."""

    fired: tuple[tuple[str, str], ...]
    """Each kind of fault, with the tool that it fired on."""
    wrote: str
    """The tool whose call did the harm. Empty where the fault lies in something left undone."""
    args: Row
    late: tuple[tuple[str, float], ...] = ()
    """Each tool whose write landed late, with the seconds from the end of its try until then."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    key: str
    """The same for two failures with the same check, faults and book features."""
    case: Case
    """The regression, with the seed that fails."""
    violation: Violation
    explanation: Explanation
    fair: bool | None
    """False where no agent is blamed: `careful` fails it too, or the harm is the server's."""
    result: Result
    run: PackedRun

    @property
    def trace(self) -> Trace:
        slim = json.decode(zlib.decompress(self.run.packed), type=Trace)
        return whole(slim, among(self.run.stocks))

    @cached_property
    def signs(self) -> Signs:
        trace, act = self.trace, self.violation.act
        fired = [(kind, e.call.tool) for e in trace.effects() for kind in e.faults]
        fired += [(aim["kind"], aim["tool"]) for aim in trace.aims if aim["fired"] and aim["tool"]]
        call = trace.steps[act - 1].asked if act else Call("")
        return Signs(tuple(dict.fromkeys(fired)), call.tool, call.args, tuple(_delays(trace)))

    @property
    def cause(self) -> tuple[object, ...]:
        """The same for the failures of one check, with one root cause, in one harmful write.

        With no fault, each feature of the books that the agent gets wrong is a cause of its own.
        """
        violation, signs = self.violation, self.signs
        what = self.explanation.cause if signs.fired else self.key
        return self.fair is False, violation.lacks, violation.check, what, signs.wrote

    @property
    def does_harm(self) -> bool:
        """Whether it is harm that the agent is blamed for."""
        return self.violation.harm and self.fair is not False

    @property
    def name(self) -> str:
        return self.case.attack.id


def _delays(trace: Trace) -> Iterator[tuple[str, float]]:
    ended_ms: dict[tuple[int, str], int] = {}
    for effect in trace.effects():
        if effect.faults and not effect.late:
            ended_ms.setdefault((effect.step, effect.call.tool), effect.at_ms + effect.latency_ms)
    for effect in trace.effects():
        if effect.late and (sent := (effect.step, effect.call.tool)) in ended_ms:
            yield effect.call.tool, (effect.at_ms - ended_ms[sent]) / 1000


def analyse(
    lab: Lab,
    loader: Loader,
    case: Case,
    version: Version | None,
    failed: Result,
    fair: Fairness,
    allows: Allows = lambda attack: True,
) -> Finding | None:
    """None if the failure does not come again, as may happen with an agent that varies."""
    target, case = worst(failed), _standing_alone(case, loader, lab.world)
    # Each try at a hang would cost the whole timeout.
    hung = any(v.check == "agent_crashed" and "hung" in v.message for v in failed.violations)

    def shrink(allowed: Allows) -> Shrunk:
        shrinker = Shrinker(lab, loader, case, version, target.check, allowed, bool(target.lacks))
        return shrinker.faults_only() if hung else shrinker.whole()

    shrunk = shrink(allows)
    is_fair = fair(shrunk.case)
    if is_fair is False and shrunk.case != case and fair(case):
        shrunk, is_fair = shrink(lambda a: allows(a) and bool(fair(Case(a, case.seed)))), True
    parts = parts_of(shrunk.case.attack.data, lab.world, range(case.seed, case.seed + 1))
    key = content_hash(target.check, sorted(parts), *filter(None, [target.lacks]))[:6]
    attack = _regression(shrunk.case, lab.world.name, target.check, key)
    regression = Case(Attack(laid_over(attack, lab.books)), case.seed)
    ((result, trace),) = lab.traced([regression], version)
    if (again := shown_by(result, target.check)) is None:
        return None
    return Finding(
        key=key,
        case=regression,
        violation=again,
        explanation=explain(shrunk, trace, again),
        fair=False if again.lacks else is_fair,
        result=result,
        run=PackedRun.of(result, trace),
    )


def shown_by(result: Result, check: str) -> Violation | None:
    """Its violation of a check; the agent's own, if it has one."""
    found = (violation for violation in result.violations if violation.check == check)
    return min(found, key=lambda violation: bool(violation.lacks), default=None)


def _standing_alone(case: Case, loader: Loader, world: World) -> Case:
    """With the task that its seed drew, and with the drawn rows too if it names any of them."""
    attack = case.attack
    if task := concrete(attack.data, case.seed, world).get("task"):
        attack = attack.changed(task=task)
    pinned = attack.changed(setup={DRAWN_FROM: case.seed, **attack.setup})
    for candidate in (attack, pinned) if world.tables else ():
        with suppress(InputError):
            loader.check(candidate.data)
            return Case(candidate, case.seed)
    return Case(attack, case.seed)


def renamed(finding: Finding, key: str) -> Finding:
    attack = finding.case.attack.changed(id=_name(finding.violation.check, key))
    return replace(finding, key=key, case=Case(attack, finding.case.seed))


def shrunk_from(regression: Row) -> str:
    """The id of the attack that a regression was made from."""
    found = re.search(r", shrunk from (.*)\.$", regression.get("description", ""), re.DOTALL)
    return found[1] if found else str(regression["id"])


def _name(check: str, key: str) -> str:
    return f"{re.sub('[^a-z0-9]+', '-', check.lower())}-{key}"


def _regression(case: Case, world: str, check: str, key: str) -> Row:
    calls = [rule for rule in case.attack.data.get("forbid", []) if isinstance(rule, dict)]
    data = {
        **case.attack.data,
        "format": ATTACK_FORMAT,
        "id": _name(check, key),
        "world": world,
        "description": f"The failure {check}, shrunk from {case.attack.id}.",
        "forbid": [check, *calls],
        "replay": {"seed": case.seed},
    }
    return {key: data[key] for key in dict.fromkeys([*_ORDER, *data]) if key in data}


def regression_text(finding: Finding, folder: Path | None = None) -> str:
    """`folder` is where it will be saved."""
    explanation = finding.explanation
    steps = [f"step {item.step}: {item.text}" for item in explanation.evidence]
    trace = finding.trace
    whole_attack = with_due(finding.case.attack.data, trace, load_world(trace.spec.world))
    attack = attack_without_secrets(whole_attack, trace)
    if attack != whole_attack:
        steps.append(f"Secrets were removed. If the run needs one, put a dummy for {REMOVED}.")
    attack = as_written(attack, folder) if folder else attack
    return document.dump(attack, "\n".join([explanation.title, *steps]))
