"""Says how far a campaign's attacking got, and when it has stopped finding anything."""

from collections.abc import Iterator

from mayday.report.records import Reach
from mayday.report.text import count

DRY_ROUNDS = 2


def dry_spell(reach: Reach) -> str:
    if reach.quiet_rounds < DRY_ROUNDS:
        return ""
    spell = f"{count(reach.quiet_rounds, 'round')} and {count(reach.quiet_runs, 'run')}"
    spent = " The hunt has nothing left to try." * reach.exhausted
    return f"Nothing new was found in the last {spell}.{spent}"


def reach_lines(reach: Reach | None) -> Iterator[str]:
    if reach is None or not reach.written_runs:
        return
    written = f"{reach.written_passes:,} of {count(reach.written_runs, 'run')} of written attacks"
    hunted = f", and {reach.hunted_failures:,} of {count(reach.hunted_runs, 'hunted run')} failed"
    yield f"Over all rounds and versions, {written} passed{hunted * bool(reach.hunted_runs)}."
    if reach.faults_deep > 1:
        yield f"The systematic search reached {reach.faults_deep} faults in one run."
    if dry := dry_spell(reach):
        yield dry
