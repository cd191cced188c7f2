"""Cuts a run's recorded calls down to those that its violation needs. No agent takes part."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from mayday.analysis.explain import worst
from mayday.core.calls import Call, Move
from mayday.core.trace import Ending, RunSpec, Trace
from mayday.core.verdict import Result, Violation
from mayday.runner.pool import Pool

_Numbered = tuple[int, Call]
"""A call, and the place of its move: calls that share one were in flight together."""


def as_script(trace: Trace) -> RunSpec:
    spec, kind = trace.spec, trace.ending.kind
    return RunSpec(
        world=spec.world,
        agent="",
        attack=spec.attack,
        seed=spec.seed,
        version=spec.version,
        shapes=spec.shapes,
        script=trace.moves(),
        script_ending=None if kind == "finished" else Ending(kind),
        script_references=trace.references,
    )


def same(result: Result, check: str, subject: str | None) -> list[Violation]:
    return [v for v in result.violations if (v.check, v.subject) == (check, subject)]


def cut(pool: Pool, whole: RunSpec) -> tuple[RunSpec, Violation] | None:
    """A script from which no one call can be taken, and the violation as it shows there.

    None where the calls alone show no violation but the agent's own end.
    """

    def played(calls: Sequence[_Numbered]) -> Result:
        return pool.run([replace(whole, script=_moves(calls))])[0].result

    calls = [(n, call) for n, move in enumerate(whole.script or ()) for call in calls_of(move)]
    first = played(calls)
    own = tuple(v for v in first.violations if v.check != "agent_crashed")
    if not own:
        return None
    target = worst(replace(first, violations=own))
    known = {(v.check, v.subject) for v in first.violations}

    def holds(result: Result) -> bool:
        again = same(result, target.check, target.subject)
        if target.act is not None:
            return any(violation.act is not None for violation in again)
        # No calls at all would leave the same thing undone, so nothing else may go wrong.
        return bool(again) and all((v.check, v.subject) in known for v in result.violations)

    size = max(len(calls) // 2, 1)
    while True:
        before, start = len(calls), 0
        while start < len(calls):
            fewer = calls[:start] + calls[start + size :]
            calls, start = (fewer, start) if holds(played(fewer)) else (calls, start + size)
        if size == 1 and len(calls) == before:
            shown = same(played(calls), target.check, target.subject)[0]
            return replace(whole, script=_moves(calls)), shown
        size = max(size // 2, 1)


def calls_of(move: Move) -> tuple[Call, ...]:
    return (move,) if isinstance(move, Call) else move


def _moves(calls: Sequence[_Numbered]) -> tuple[Move, ...]:
    groups = (tuple(call for _, call in group) for _, group in groupby(calls, lambda c: c[0]))
    return tuple(group if len(group) > 1 else group[0] for group in groups)
