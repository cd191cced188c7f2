"""The report of a selfcheck."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import Group, RenderableType

from mayday.report.text import count, heading, line
from mayday.selfcheck.judging import SelfcheckRecord
from mayday.selfcheck.writes import Plant, WritesRecord


def selfcheck_report(record: SelfcheckRecord) -> RenderableType:
    return Group(*_lines(record))


def _lines(record: SelfcheckRecord) -> Iterator[RenderableType]:
    off = f", with {' and '.join(record.disabled)} switched off" if record.disabled else ""
    yield line(f"Defects planted in the {record.world} world{off}", "bold")
    for defect in record.defects:
        word, style = ("caught", "green") if defect.caught else ("MISSED", "bold red")
        yield line(f"{word}  {defect.place}: {defect.story}", style)
        by = f"fired on {defect.fired_on}; {defect.caught_by}: " if defect.caught else ""
        yield line(by + defect.witness, indent=8)
    for check in record.untested_checks:
        yield line(f"UNTESTED  no defect is planted for {check}", "bold red")
    for disagreement in record.disagreements:
        yield line(f"DISAGREE  {disagreement}", "bold red")
    caught = sum(defect.caught for defect in record.defects)
    yield heading(f"Selfcheck {'passed' if record.passed else 'failed'}")
    yield line(f"{caught} of {count(len(record.defects), 'defect')} caught.", indent=2)
    yield line(
        f"The second checker rebuilt the books of {count(record.compared, 'run')} and gave a "
        f"verdict on {record.verdicts_compared:,}: "
        f"{count(len(record.disagreements), 'disagreement')}.",
        indent=2,
    )


def writes_report(record: WritesRecord) -> RenderableType:
    return Group(*_writes(record))


def _writes(record: WritesRecord) -> Iterator[RenderableType]:
    off = f", with {' and '.join(record.disabled)} switched off" if record.disabled else ""
    runs = count(record.runs, "sound run")
    yield line(f"Writes planted in {runs} of the {record.world} world{off}", "bold")
    for table, group in groupby(record.plants, lambda plant: plant.table):
        plants = list(group)
        missed = [plant for plant in plants if not (plant.caught_by or plant.left_out)]
        caught = sum(bool(plant.caught_by) for plant in plants)
        word, style = (
            ("MISSED", "bold red")
            if missed
            else ("caught", "green")
            if caught
            else ("unread", "dim")
        )
        yield line(f"{word}  {table}: {caught} of {count(len(plants), 'planted write')}", style)
        yield from (line(f"unnoticed: {_story(plant)}", indent=8) for plant in missed)
        if left_out := dict.fromkeys(p.field or "its rows" for p in plants if p.left_out):
            yield line(f"never compared: {', '.join(left_out)}", "dim", indent=8)
    yield heading(f"Selfcheck {'passed' if record.passed else 'failed'}")
    if record.unnoticed:
        yield line(f"A wrong write would go unnoticed in: {', '.join(record.unnoticed)}.", indent=2)
    if only := [t for t in record.unnoticed_with_no_fault if t not in record.unnoticed]:
        yield line(
            f"One that the agent makes with no fault too would be missed in: {', '.join(only)}. "
            "Add checks on them, or list the tasks with their `calls`.",
            indent=2,
        )
    if record.never_written:
        yield line(f"No sound run wrote to: {', '.join(record.never_written)}.", indent=2)


def _story(plant: Plant) -> str:
    what = {
        "wrong": f"writes a wrong {plant.field}",
        "extra": "adds its row twice",
        "missing": "leaves its change out",
        "stray": "also deletes a row here",
    }
    return f"{plant.tool} {what[plant.kind]}"
