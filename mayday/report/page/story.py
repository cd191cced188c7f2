"""A finding as the data of its dialog: what it is, what to do, and its stored runs."""

from collections.abc import Callable

from msgspec import to_builtins

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.report.page.components import ShownRun, timeline
from mayday.report.page.parts import Entry
from mayday.report.page.steps import cut, tamed
from mayday.report.page.words import money

Load = Callable[[str], tuple[str, Result, Trace]]


def story(entry: Entry, load: Load, scripted: frozenset[str], flags: str) -> Row:
    runs, lost = [], []
    for heading, run in entry.runs:
        try:
            _, result, trace = load(run)
        except InputError as error:
            lost.append(f"{heading}: {error}")
            continue
        replay = f"mayday replay {run}{flags}"
        runs.append(ShownRun(heading, result, trace, run, heading in scripted, [replay]))
    data = {
        **{name: getattr(entry, name) for name in ("name", "title", "check", "harm", "severity")},
        "status": entry.status,
        "at_risk": money(entry.at_risk) if entry.at_risk else None,
        "explanation": to_builtins(entry.explanation),
        "remedy": cut(entry.remedy),
        "next_step": [(title, cut(lines)) for title, lines in entry.next_step.parts()],
        "remarks": [*entry.remarks, *lost],
    }
    return {**tamed(data), **timeline(runs)}
