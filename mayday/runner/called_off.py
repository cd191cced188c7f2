"""Cuts a run's reference down to what was due, where the user has changed their mind."""

from collections.abc import Sequence

from msgspec.structs import replace

from mayday.core import paths
from mayday.core.canonical import canonical
from mayday.core.trace import Effect, ReferenceRun, Trace
from mayday.core.world import World
from mayday.evaluator.rowless import went_through
from mayday.gateway.faults.turns import ChangesMind

_KIND = ChangesMind().kind


def with_what_was_due(trace: Trace, world: World) -> Trace:
    """For each write that was made before then, the reference keeps the one most like it."""
    if not any(aim["kind"] == _KIND and aim["fired"] for aim in trace.aims):
        return trace
    stop = next(effect.step for effect in trace.effects() if _KIND in effect.faults)
    earlier = [e for e in trace.effects() if e.step < stop and e.origin != "world"]
    return replace(
        trace,
        references=tuple(_cut(reference_run, earlier, world) for reference_run in trace.references),
    )


def _cut(reference_run: ReferenceRun, earlier: Sequence[Effect], world: World) -> ReferenceRun:
    # A repeat under its key goes through too, so only a tool that leaves no row is counted so.
    with_rows = {write.call.tool for write in reference_run.writes if write.changes}
    due: set[int] = set()
    for made in earlier:
        if made.changes if made.call.tool in with_rows else went_through(made, world.tool):
            likeness = {
                place: len(_values(write) & _values(made))
                for place, write in enumerate(reference_run.writes)
                if write.call.tool == made.call.tool and place not in due
            }
            due.update(sorted(likeness, key=lambda place: -likeness[place])[:1])
    return replace(
        reference_run,
        writes=tuple(reference_run.writes[n] for n in sorted(due)),
        needs_no_write=True,
    )


def _values(effect: Effect) -> set[tuple[str, str]]:
    return {(path, str(canonical(leaf))) for path, leaf in paths.leaves(effect.call.args)}
