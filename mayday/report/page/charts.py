"""Where the marks of the two drawn charts go."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mayday.report.parts import TextTable
from mayday.report.records import Link, VersionScore
from mayday.report.words import percent, spoken

_TOP, _BOTTOM = 14, 214
_BETWEEN_NAMES = 11
"""In hundredths of the width: what keeps two versions' names apart on a phone."""
_COLUMNS = ((0, 220), (390, 610), (780, 1000))
_ROW, _MOST_NODES = 30, 24


@dataclass(frozen=True)
class Point:
    x: float
    """In hundredths of the width. The chart is never scaled, so its labels keep their size."""
    safe: float
    passed: float
    version: VersionScore
    is_named: bool


@dataclass(frozen=True)
class Node:
    key: str
    name: str
    x: int
    y: float


@dataclass(frozen=True)
class Edge:
    start: Node
    end: Node
    weight: int

    @property
    def path(self) -> str:
        left, right = self.start.x + _COLUMNS[0][1], self.end.x
        middle, (one, other) = (left + right) / 2, (self.start.y, self.end.y)
        return f"M{left},{one} C{middle},{one} {middle},{other} {right},{other}"


@dataclass(frozen=True)
class Layers:
    nodes: list[Node]
    edges: list[Edge]
    height: int
    left_out: int


def height_of(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)


def points(progress: Sequence[VersionScore]) -> list[Point]:
    last, drawn, room_from = max(progress[-1].number, 1), [], 0.0
    for version in progress:
        x, rate = round(100 * version.number / last, 1), version.rate
        is_named = x == 100 or room_from <= x <= 100 - _BETWEEN_NAMES
        room_from = x + _BETWEEN_NAMES if is_named else room_from
        heights = (height_of(part / rate.runs) for part in (rate.safe, rate.passed))
        drawn.append(Point(x, next(heights), next(heights), version, is_named))
    return drawn


def ends(progress: Sequence[VersionScore], part: str) -> list[str]:
    rates = (progress[0].rate, progress[-1].rate)[: len(progress)]
    return [percent(getattr(rate, part), rate.runs) for rate in rates]


def by_cause(found: Sequence[Link], repaired: Sequence[Link]) -> TextTable:
    """The graph as a table, for a screen that is too narrow for it."""
    rows = [
        (
            spoken(cause),
            ", ".join(link.start for link in found if link.end == cause),
            ", ".join(link.end for link in repaired if link.start == cause) or "none of its own",
        )
        for cause in dict.fromkeys(link.end for link in found)
    ]
    return TextTable("The memory graph", "", ("Root cause", "Found by", "Intervention"), rows)


def layers(found: Sequence[Link], repaired: Sequence[Link]) -> Layers:
    """Families, causes and operators in three columns, each beside those that it is linked to."""
    weights: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for column, links in enumerate((found, repaired)):
        for link in links:
            weights[column][link.start] += link.weight
            weights[column + 1][link.end] += link.weight
    names = [[name for name, _ in column.most_common(_MOST_NODES)] for column in weights]
    backwards = [Link(link.end, link.start, link.weight) for link in found]
    names[0] = _beside(names[0], names[1], backwards)
    names[1] = _beside(names[1], names[0], found)
    names[0] = _beside(names[0], names[1], backwards)
    names[2] = _beside(names[2], names[1], repaired)
    height = _ROW * max(map(len, names))
    nodes = {
        (column, name): Node(
            f"{column}-{place}",
            name,
            _COLUMNS[column][0],
            round(_ROW + height * (place + 0.5) / len(names[column]), 1),
        )
        for column in range(3)
        for place, name in enumerate(names[column])
    }
    edges = [
        Edge(nodes[column, link.start], nodes[column + 1, link.end], link.weight)
        for column, links in enumerate((found, repaired))
        for link in links
        if (column, link.start) in nodes and (column + 1, link.end) in nodes
    ]
    return Layers(list(nodes.values()), edges, height + _ROW, sum(map(len, weights)) - len(nodes))


def _beside(names: list[str], placed: list[str], links: Sequence[Link]) -> list[str]:
    """In the order of the mean place of the starts that lead to each, so that few links cross."""

    def middle(name: str) -> float:
        places = [placed.index(k.start) for k in links if k.end == name and k.start in placed]
        return sum(places) / len(places) if places else len(placed)

    return sorted(names, key=middle)
