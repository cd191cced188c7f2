"""What tokens cost: the user's figure, or else that of genai-prices. Unknown is never zero."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mayday.core.errors import InputError, unknown
from mayday.core.spend import Spend
from mayday.llm.names import ModelName

Pricing = Callable[[Spend], float]
_LISTED_AS = {"anthropic": "anthropic", "bedrock": "aws", "openai": "openai"}


@dataclass(frozen=True)
class Price:
    """In dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def __call__(self, used: Spend) -> float:
        plain = used.input_tokens - used.cache_read_tokens - used.cache_write_tokens
        return (
            plain * self.input
            + used.output_tokens * self.output
            + used.cache_read_tokens * self.cache_read
            + used.cache_write_tokens * self.cache_write
        ) / 1e6


def given_prices(texts: Iterable[str], models: Iterable[str]) -> dict[str, Price]:
    """From `[MODEL=]IN,OUT[,CACHE_READ,CACHE_WRITE]`, by model. With no MODEL, it is for all."""
    names, prices = list(models), dict[str, Price]()
    for text in sorted(texts, key=lambda text: "=" in text):
        model, _, figures = text.rpartition("=")
        if model and model not in names:
            raise InputError(f"--price: {unknown('model', model, names)}")
        prices |= dict.fromkeys([model] if model else names, _price(figures))
    return prices


def _price(text: str) -> Price:
    try:
        figures = [float(figure) for figure in text.split(",")]
    except ValueError:
        figures = []
    if len(figures) not in (2, 4) or not all(0 <= figure < math.inf for figure in figures):
        raise InputError(
            f"--price {text[:80]!r}: give dollars for a million tokens as IN,OUT or as "
            "IN,OUT,CACHE_READ,CACHE_WRITE, such as 3,15"
        )
    # With no cache prices, a read gets no discount and a write the usual quarter on top.
    return Price(*figures, *(() if len(figures) == 4 else (figures[0], figures[0] * 1.25)))


def listed_price(name: ModelName) -> Pricing | None:
    """Offline: from the table that comes with genai-prices."""
    from genai_prices import Usage, calc_price

    def priced(url: str | None) -> Pricing:
        def pricing(used: Spend) -> float:
            usage = Usage(
                input_tokens=used.input_tokens,
                output_tokens=used.output_tokens,
                cache_read_tokens=used.cache_read_tokens,
                cache_write_tokens=used.cache_write_tokens,
            )
            if url:
                return float(calc_price(usage, name.id, provider_api_url=url).total_price)
            provider = _LISTED_AS[name.vendor]
            return float(calc_price(usage, name.id, provider_id=provider).total_price)

        return pricing

    for pricing in map(priced, dict.fromkeys([name.base_url, None])):
        try:
            if pricing(Spend(input_tokens=1000, output_tokens=1000)) > 0:
                return pricing
        except LookupError:
            continue
    return None
