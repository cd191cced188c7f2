"""The rows of a table, once it is known what each is."""

from dataclasses import dataclass, field

from mayday.worlds.recon.importing.grid import SAMPLED_ROWS, Cell, is_blank, text_of
from mayday.worlds.recon.importing.layout import Layout
from mayday.worlds.recon.importing.reading import Side
from mayday.worlds.recon.importing.wording import Wording


@dataclass(slots=True)
class Record:
    number: int
    cells: list[Cell]
    kind: str = "line"
    """`line`, `opening`, `closing` or `total`."""
    section: str = ""
    """The heading that it stands under."""
    more: str = ""
    """Text from the rows that continue it."""
    status: str = ""
    stated: Cell = ""
    """A balance that stands outside the money columns."""
    first: "Record | None" = None
    """For a line with no date of its own, the row that dates it."""
    turned: bool = False
    """Whether its amount is written from the side of its contra account."""


@dataclass(kw_only=True)
class Table:
    layout: Layout
    side: Side
    wording: Wording
    lines: list[Record] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    """The lines, with the balances and totals among them."""
    titles: list[str] = field(default_factory=list)
    """The text of the rows above the table."""
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    left_out: dict[int, bool] = field(default_factory=dict)
    """The rows left out on request, and whether each looked like an ordinary line."""

    @property
    def sample(self) -> list[Record]:
        return self.lines[:SAMPLED_ROWS]

    def text(self, record: Record, role: str) -> str:
        column = self.layout.column.get(role)
        return "" if column is None else text_of(record.cells[column])

    def texts(self, column: int) -> list[str]:
        """What the first lines hold in a column."""
        cells = (record.cells[column] for record in self.sample)
        return ["" if is_blank(cell) else text_of(cell) for cell in cells]

    def option(self, role: str, column: int | None = None) -> str:
        """How to give a role to a column, or to none."""
        return f"--{self.side}-column {role}={'' if column is None else column + 1}"

    def skipping(self, rows: list[int]) -> str:
        return " ".join(f"--{self.side}-skip {row}" for row in rows[:100])


def skip_advice(side: Side, number: int) -> str:
    return f"mend the row or, if it is no payment, leave it out with --{side}-skip {number}"
