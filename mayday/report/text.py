"""The pieces of every terminal report. What users and agents wrote stays text in them."""

import io
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

FILE_WIDTH = 120
VERDICT_STYLE = {"pass": "green", "fail": "bold red", "inconclusive": "yellow"}
_ACTIVE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def inert(text: object) -> str:
    """With control characters spelled out, so that a terminal shows them and obeys none."""
    if (given := str(text)).isprintable():
        return given
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _ACTIVE else char for char in given
    )


def line(text: object = "", style: str = "", indent: int = 0) -> RenderableType:
    shown = Text(inert(text), style)
    return Padding(shown, (0, 0, 0, indent), expand=False) if indent else shown


@dataclass(frozen=True)
class _Unbroken:
    text: str

    def __rich_console__(self, console: Console, _: ConsoleOptions) -> RenderResult:
        yield from (Segment(self.text, console.get_style("cyan")), Segment.line())


def to_copy(text: object, indent: int = 0) -> RenderableType:
    """A command or a path. It stays one line however narrow the terminal, if nothing crops it."""
    return _Unbroken(" " * indent + inert(text))


def heading(text: str) -> RenderableType:
    return Group(line(), line(text, "bold"))


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> RenderableType:
    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(head))
    for name in head:
        grid.add_column(name, overflow="fold")
    for row in rows:
        grid.add_row(*(line(cell) for cell in row))
    return Padding(grid, (0, 0, 0, 2), expand=False)


def servers_heading(findings: int) -> str:
    these = "it" if findings == 1 else "these"
    return f"{findings:,} listed apart as the server's: no client can prevent {these}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plain(report: RenderableType, width: int = FILE_WIDTH) -> str:
    buffer = io.StringIO()
    console = Console(file=buffer, width=width, color_system=None, force_terminal=False)
    console.print(report, crop=False)
    return "".join(f"{text.rstrip()}\n" for text in buffer.getvalue().splitlines())
