"""What was spent on models, in words."""

from collections.abc import Iterator

from rich.console import RenderableType

from mayday.core.spend import Spend
from mayday.report.text import count, line

REFERENCES_COST = (
    "Where a task lists no calls, each instance also takes two fault-free runs of the agent, for "
    "reference. The cost and the budget include them; the campaign's runs and --max-runs do not."
)


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:,.2f}" if usd >= 1 or not usd else f"${max(usd, 0.0001):.4f}"


def exchange_cost(spend: Spend) -> str:
    """Of one call to a model, or of one run's."""
    seconds = f"{spend.latency_ms / 1000:.1f} s"
    return f"{count(spend.tokens, 'token')}, cost {dollars(spend.usd)}, {seconds}"


def spending(spend: Spend | None) -> Iterator[RenderableType]:
    """Nothing for a scripted agent."""
    return map(line, spending_notes(spend or Spend()))


def spending_notes(spend: Spend) -> Iterator[str]:
    if spend.calls or spend.reused or spend.unconfirmed:
        reused = f" and {spend.reused:,} recorded" if spend.reused else ""
        used = (
            f"; {spend.input_tokens:,} tokens in ({spend.cache_read_tokens:,} cached), "
            f"{spend.output_tokens:,} out; {spend.latency_ms / spend.calls / 1000:.2f} s a call"
            if spend.calls
            else ""
        )
        yield f"Model calls: {spend.calls:,} live{reused}{used}; cost {dollars(spend.usd)}."
    if spend.unconfirmed:
        yield f"{count(spend.unconfirmed, 'call')} gave no count, and counted at the worst."
    if spend.unobserved_runs:
        cost = "its cost is unknown" if spend.usd is None else f"{dollars(spend.usd)} was counted"
        yield f"Model use unobserved in {count(spend.unobserved_runs, 'run')}: {cost}."
