"""What model calls used and cost, and the record of one exchange."""

from typing import Literal

from msgspec import Struct

from mayday.core.calls import Json

MODEL = "model.exchange"
"""The tool of a step that is an exchange with a model. No provider allows such a tool name."""

Source = Literal["live", "recorded", "injected", "scripted"]

SCRIPTED = ("scripted", "stand-in")
"""The labels of agents that call no model, and cost nothing."""


class Spend(Struct, frozen=True, kw_only=True):
    calls: int = 0
    """Answered by a provider."""
    reused: int = 0
    """Answered from a recording, for nothing."""
    input_tokens: int = 0
    """Those read from the provider's cache and written to it included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = 0.0
    """None where a price is unknown."""
    latency_ms: int = 0
    unconfirmed: int = 0
    """Calls that may have been billed, but gave no count. Each is charged at its worst."""
    unobserved_runs: int = 0
    """Runs of a user's agent in which no model call was seen."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Spend") -> "Spend":
        counts = {
            name: getattr(self, name) + getattr(other, name)
            for name in self.__struct_fields__
            if name != "usd"
        }
        usd = None if self.usd is None or other.usd is None else round(self.usd + other.usd, 9)
        return Spend(**counts, usd=usd)

    def times(self, factor: float) -> "Spend":
        counts = {n: round(getattr(self, n) * factor) for n in self.__struct_fields__ if n != "usd"}
        return Spend(**counts, usd=None if self.usd is None else self.usd * factor)


class Exchange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a model's step holds, besides the request and the reply."""

    source: Source
    key: str
    """A hash of the model, the seed, the trial, the whole request and how often it was made."""
    spend: Spend
    original: Json = None
    """What the model answered, where a fault put another choice in its place."""
    drifted: bool = False
    """The reply was recorded for another request."""
