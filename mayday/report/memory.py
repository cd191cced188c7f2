"""The report of what memory knows."""

from collections.abc import Iterator

from rich.console import Group, RenderableType

from mayday.core.calls import Row
from mayday.report.text import count, heading, line, table

_SHOWN_ATTACKS = 10


def memory_report(known: Row) -> RenderableType:
    accepted = sum(row["accepted"] for row in known["interventions"])
    totals = (
        f"{count(len(known['campaigns']), 'campaign')}, "
        f"{count(len(known['findings']), 'finding')}, "
        f"{accepted} accepted and {len(known['interventions']) - accepted} rejected candidates, "
        f"{count(len(known['versions']), 'version')}"
    )
    agents = dict.fromkeys(row["agent"] for row in known["attacks"])
    return Group(
        line(f"Memory of the {known['world']} world: {totals}", "bold"),
        *(part for agent in agents for part in _of_agent(known, agent)),
    )


def _of_agent(known: Row, agent: str) -> Iterator[RenderableType]:
    yield heading(f"Weaknesses of {agent}")
    rows = [
        (
            w["cause"],
            f"{w['repaired']} of {w['seen']}",
            ", ".join(w["families"]),
            ", ".join(w["repaired_by"]) or "the repairs of other causes" * bool(w["repaired"]),
        )
        for w in known["weaknesses"]
        if w["agent"] == agent
    ]
    yield table(("cause", "repaired", "found by", "repaired by"), rows)
    attacks = [row for row in known["attacks"] if row["agent"] == agent][:_SHOWN_ATTACKS]
    yield heading(f"The attacks that break {agent} most often")
    rates = [(a["attack"], a["family"], f"{a['failures']} of {a['runs']}") for a in attacks]
    yield table(("attack", "family", "failed runs"), rates)
