"""What any page needs in order to draw runs: their data, a script and a style sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from importlib.resources import files
from itertools import takewhile, zip_longest

from mayday.core.calls import Row
from mayday.core.trace import Trace
from mayday.core.verdict import Result
from mayday.report.page.steps import Teller, tamed


@dataclass(frozen=True)
class ShownRun:
    heading: str
    result: Result
    trace: Trace
    id: str = ""
    scripted: bool = False
    """Whether its agent uses no model."""
    commands: Sequence[str] = ()
    """Each stands under the verdict, with a button that copies it."""


def timeline(runs: Sequence[ShownRun]) -> Row:
    """One run, or two side by side, as the JSON that the script's `Mayday.timeline` draws."""
    told = [
        tamed(
            {
                "heading": run.heading,
                "id": run.id,
                **Teller(run.result, run.trace).run(run.scripted),
            }
        )
        | {"commands": list(run.commands)}
        for run in runs
    ]
    return {"runs": told, "rows": list(_aligned([[s["call"] for s in r["steps"]] for r in told]))}


def script() -> str:
    return asset("timeline.js")


def style() -> str:
    return asset("base.css") + asset("timeline.css")


def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _aligned(sides: Sequence[Sequence[str]]) -> Iterator[Sequence[int | None]]:
    """The places of the steps in each row, so that the same call stands beside itself."""
    if len(sides) < 2:
        yield from ([place] for side in sides for place in range(len(side)))
        return
    # The common start comes first, or a repeated call might stand beside the wrong one.
    pairs = zip(*sides, strict=False)
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    yield from ([place, place] for place in range(same))
    matcher = SequenceMatcher(None, sides[0][same:], sides[1][same:], autojunk=False)
    for _, *ends in matcher.get_opcodes():
        left, left_end, right, right_end = (same + int(end) for end in ends)
        yield from map(list, zip_longest(range(left, left_end), range(right, right_end)))
