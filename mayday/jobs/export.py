"""Makes a pytest case of a stored run."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from mayday.analysis.cut import as_script, calls_of, cut
from mayday.attack.due import with_due
from mayday.ci.export import agent_test, calls_test, name_for
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.stored import attack_without_secrets
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result
from mayday.jobs.choices import choose_world
from mayday.report.text import count
from mayday.runner.pool import Pool
from mayday.worlds import BUNDLED


@dataclass(frozen=True)
class Exported:
    text: str
    told: str
    """What the test does, in words."""
    figures: Row = field(default_factory=dict)
    """For a test of recorded calls: the check that they break, and how many were kept."""


def exported(
    run: str, result: Result, trace: Trace, folder: Path, pool: Pool, calls: bool = False
) -> Exported:
    """For a file in this folder. With `calls`, or for a model's run, it plays the run's calls."""
    spec, name = trace.spec, name_for(trace.spec, run)
    if result.verdict == "inconclusive":
        raise InputError(f"run {run} is inconclusive, so it proves nothing: {result.doubts[0]}")
    loaded = choose_world(spec.world).world
    world = next((n for n, target in BUNDLED.items() if target == spec.world), spec.world)
    if calls or spec.model or not spec.agent:
        return _from_calls(run, trace, world, folder, pool)
    agent = next((n for n, own in loaded.agents.items() if own.target == spec.agent), spec.agent)
    attack = attack_without_secrets(with_due(spec.attack, trace, loaded), trace)
    return Exported(
        agent_test(name, replace(spec, attack=attack), world, agent, folder),
        f"It runs the agent, and {'fails' if result.violations else 'passes'} as this run did.",
    )


def _from_calls(run: str, trace: Trace, world: str, folder: Path, pool: Pool) -> Exported:
    whole = as_script(trace)
    if (found := cut(pool, whole)) is None:
        raise InputError(
            f"the calls of run {run} break no check when they are played without the agent, "
            "so there is nothing for a test of them to show"
        )
    script, violation = found
    return Exported(
        calls_test(name_for(trace.spec, run), script, world, violation, folder),
        f"It plays {_size(script)} of {count(_size(whole), 'recorded call')}, "
        f"and fails until a version stops {violation.check}.",
        {"check": violation.check, "calls": {"recorded": _size(whole), "kept": _size(script)}},
    )


def _size(spec: RunSpec) -> int:
    return sum(len(calls_of(move)) for move in spec.script or ())
