"""Which attacks a campaign holds out: from a folder, by family, or for its held-out tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mayday.analysis.lab import Lab
from mayday.attack.loader import Attack, Loader
from mayday.attack.parts import parts_of
from mayday.campaign.plan import Plan
from mayday.campaign.stock_attacks import SCORED, TRAINED, stock_attacks
from mayday.campaign.task_sides import TaskSides, fitted
from mayday.core import document
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.schema import TEXT, Validator, record, typed
from mayday.core.seeds import content_hash
from mayday.core.tasks import ListedTask
from mayday.core.world import World
from mayday.memory.lessons import Lessons

FEWEST_FAMILIES = 4
_PARTS = {"type": "array", "items": TEXT}
RESERVED_FORMAT = 1
_RESERVED = record(
    {
        "format": {"type": "integer", "minimum": 1},
        "parts": _PARTS,
        "pairs": {"type": "array", "items": {**_PARTS, "minItems": 2}},
    }
)


@dataclass(frozen=True)
class Sets:
    source: str
    gate: Sequence[Attack] = ()
    sealed: Sequence[Attack] = ()
    reserved: Sequence[frozenset[str]] = ()
    unfit: int = 0
    """Sealed attacks that were left out because no sealed task fits them."""


def from_folder(folder: Path, plan: Plan, loader: Loader, sealed: bool = True) -> Sets:
    for name in ("gate", "sealed"):
        if not (folder / name).is_dir():
            raise InputError(
                f"{folder}: a holdout needs the folders gate/ and sealed/; {name}/ is missing"
            )
    reserved: list[frozenset[str]] = []
    for path in sorted(folder.glob("reserved*.yaml")):
        source = document.read(path)
        with source.located():
            data = typed(source.data, _RESERVED)
            refuse_newer(data, RESERVED_FORMAT, "this file")
            Validator(_RESERVED).check(data)
        reserved += [
            *(frozenset([p]) for p in data.get("parts", [])),
            *map(frozenset, data.get("pairs", [])),
        ]
    return Sets(
        "the world's bundled holdout" if plan.holdout_is_bundled else f"the holdout in {folder}",
        loader.load_all([folder / "gate"]),
        loader.load_all([folder / "sealed"]) if sealed else (),
        reserved,
    )


def by_family(attacks: list[Attack], lab: Lab, lessons: Lessons) -> tuple[list[Attack], Sets]:
    """Put whole families aside. A family keeps its side, and one trained on stays in training."""
    families = sorted({attack.family for attack in attacks}, key=content_hash)
    turns = (
        ("sealed", "training", "gate", "training")
        if len(families) >= FEWEST_FAMILIES
        else ("training",)
    )
    sides = lessons.split({family: turns[n % len(turns)] for n, family in enumerate(families)})
    training, gate, sealed = (
        [attack for attack in attacks if sides[attack.family] == side]
        for side in ("training", "gate", "sealed")
    )
    if not training:
        raise InputError("every family here was put aside earlier; add attacks to train on")
    if not sealed:
        too_few = f"pass --holdout, or give a new home {FEWEST_FAMILIES} or more families"
        return training, Sets(too_few, gate)
    trained = frozenset().union(*(parts_of(attack.data, lab.world) for attack in training))
    unseen = {part for attack in sealed for part in parts_of(attack.data, lab.world)} - trained
    source = "whole families of your attacks, put aside before training"
    return training, Sets(source, gate, sealed, [frozenset([part]) for part in sorted(unseen)])


def on_held_out_tasks(
    sets: Sets, training: Sequence[Attack], sides: TaskSides, world: World, left_out: bool
) -> Sets:
    """A side with tasks and no attack that fits them takes those of training, or stock ones."""

    def fit(attacks: Sequence[Attack], tasks: Sequence[ListedTask]) -> list[Attack]:
        return [one for one in attacks if fitted(one, tasks or sides.train, world)]

    def borrowed(faults: Mapping[str, Row], tasks: Sequence[ListedTask]) -> list[Attack]:
        every = [*training, *stock_attacks(faults, tasks, world)] if tasks else []
        return fit(list({one.fingerprint: one for one in every[::-1]}.values()), tasks)

    gate, sealed = fit(sets.gate, sides.gate), fit(sets.sealed, sides.sealed)
    unfit = len(sets.sealed) - len(sealed)
    sets = replace(sets, gate=gate or borrowed(TRAINED, sides.gate), sealed=sealed, unfit=unfit)
    if sealed or left_out:
        return sets
    if sealed := borrowed(SCORED, sides.sealed):
        source = "the training attacks and stock faults on each write, on tasks held out"
        return replace(sets, source=source, sealed=sealed)
    return replace(sets, source="no task that writes is held out; give some `split: sealed`")
