"""A finding as the data of its dialog: what it is, what to do, and its stored runs."""

from collections.abc import Callable, Iterator

from msgspec import to_builtins

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.report.history import blamed_tools, fired
from mayday.report.page.components import ShownRun, timeline
from mayday.report.page.steps import cut, tamed
from mayday.report.parts import ListedFinding, NamedRun
from mayday.report.words import money

Load = Callable[[str], tuple[str, Result, Trace]]


def story(finding: ListedFinding, load: Load, flags: str) -> Row:
    lost: list[str] = []

    def shown(*named: NamedRun) -> Iterator[ShownRun]:
        for run in named:
            try:
                _, result, trace = load(run.id)
            except InputError as error:
                lost.append(f"{run.heading}: {error}")
                continue
            replay = f"mayday replay {run.id}{flags}"
            yield ShownRun(run.heading, result, trace, run.id, run.scripted, [replay])

    runs, found = list(shown(*finding.runs)), finding.found
    apart = list(shown(found)) if found and found not in finding.runs else []
    words = ("name", "title", "check", "harm", "severity", "status", "still", "source", "attack")
    data = {
        **{name: getattr(finding, name) for name in (*words, "regression")},
        "faults": cut(finding.faults),
        "at_risk": money(finding.at_risk) if finding.at_risk else None,
        "explanation": to_builtins(finding.explanation),
        "explained": found.heading if found and len(runs) + len(apart) > 1 else "",
        "remedy": cut(finding.remedy),
        "next_step": [(title, cut(lines)) for title, lines in finding.next_step.parts()],
        "remarks": [*finding.remarks, *lost],
        "terms": cut(sorted({term for run in runs[:1] for term in _terms(run)})),
    }
    return {
        **tamed(data),
        "command": finding.command and finding.command + flags,
        **timeline(runs),
        "found": timeline(apart) if apart else None,
    }


def _terms(run: ShownRun) -> list[str]:
    return [*fired(run.trace), *blamed_tools(run.result, run.trace)]
