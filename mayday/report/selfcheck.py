"""The report of a selfcheck."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from mayday.report.text import count, heading, line
from mayday.selfcheck.judging import SelfcheckRecord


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
