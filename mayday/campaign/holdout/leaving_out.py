"""Puts one training family aside, to measure generalization without opening the sealed set."""

from collections.abc import Sequence

from mayday.attack.loader import Attack
from mayday.attack.parts import fault_part, parts_of
from mayday.campaign.training import CLEAN_SAMPLES
from mayday.core.errors import InputError, unknown
from mayday.core.world import World


def leave_out(
    family: str, attacks: Sequence[Attack], world: World
) -> tuple[list[Attack], list[Attack], list[frozenset[str]]]:
    """The attacks to train on, those left out, and the parts that would recreate those."""
    left = [attack for attack in attacks if attack.family == family]
    rest = [attack for attack in attacks if attack.family != family]
    if not left:
        families = sorted({attack.family for attack in attacks})
        raise InputError(f"--leave-out: {unknown('family', family, families)}")
    if not rest:
        raise InputError(f"--leave-out: every attack is in {family!r}, so none is left to train on")
    clean = parts_of({"setup": world.clean_setup}, world, CLEAN_SAMPLES)
    trained = [parts_of(attack.data, world) for attack in rest]
    theirs = [parts_of(attack.data, world) - clean for attack in left]
    together = [parts for parts in theirs if parts and not any(parts <= other for other in trained)]
    alone = set().union(*theirs).difference(*trained)
    # A kind of fault that only this family has is kept off every tool, not just off its own.
    alone.update(
        fault_part({"kind": kind, "tool": tool})
        for kind in _kinds(left) - _kinds(rest)
        for tool in ("", *world.tool)
    )
    return rest, left, [*together, *(frozenset([part]) for part in sorted(alone))]


def _kinds(attacks: Sequence[Attack]) -> set[str]:
    return {fault["kind"] for attack in attacks for fault in attack.faults}
