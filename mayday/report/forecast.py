"""What `improve --plan` prints."""

from msgspec import Struct
from rich.console import Group, RenderableType

from mayday.report.spending import dollars
from mayday.report.text import line, table


class Phase(Struct, frozen=True):
    """None stands for what cannot be known beforehand."""

    name: str
    runs: int | None
    tokens: int | None
    usd: float | None


class Forecast(Struct, frozen=True, kw_only=True):
    phases: list[Phase]
    basis: str
    budget: str


def forecast_report(forecast: Forecast, who: str) -> RenderableType:
    def total(values: list[float | None]) -> float | None:
        return None if None in values else sum(filter(None, values))

    def row(name: str, runs: float | None, tokens: float | None, usd: float | None) -> list[str]:
        counts = ("unknown" if n is None else f"{n:,.0f}" for n in (runs, tokens))
        return [name, *counts, dollars(usd)]

    phases = forecast.phases
    sums = (total([getattr(phase, name) for phase in phases]) for name in ("runs", "tokens", "usd"))
    rows = [*(row(p.name, p.runs, p.tokens, p.usd) for p in phases), row("in all", *sums)]
    limit = f"Repair stops in time to keep within {forecast.budget}."
    return Group(
        line(f"Plan for {who}. Nothing was run.", "bold"),
        table(("phase", "runs", "tokens", "cost"), rows),
        line(f"The cost of a run is {forecast.basis}."),
        *([line(limit)] if forecast.budget else []),
    )
