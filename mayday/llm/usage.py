"""The tokens that a reply says were used, of every kind. None where it gives no count."""

from msgspec.structs import replace

from mayday.core.calls import Json, listed
from mayday.core.spend import Spend

_AT_THE_TOP = ("message", "fallback_message")
"""The kinds of iteration that Anthropic's top-level figures may hold. Compaction is not one."""


def anthropic_usage(usage: Json) -> Spend | None:
    if _count(usage, "input_tokens") is None or _count(usage, "output_tokens") is None:
        return None
    iterations = [one for one in listed(usage.get("iterations")) if isinstance(one, dict)]
    apart = (one for one in iterations if one.get("type") not in _AT_THE_TOP)
    totals = (sum(map(_iteration, ones), Spend()) for ones in ([usage, *apart], iterations))
    return max(totals, key=lambda total: total.tokens)


def _iteration(usage: Json) -> Spend:
    read = _count(usage, "cache_read_input_tokens") or 0
    written = _count(usage, "cache_creation_input_tokens") or 0
    return Spend(
        input_tokens=(_count(usage, "input_tokens") or 0) + read + written,
        output_tokens=_count(usage, "output_tokens") or 0,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )


def openai_usage(usage: Json, input_name: str, output_name: str) -> Spend | None:
    """OpenAI's two APIs differ only in their names for the input and the output."""
    given, output = _count(usage, input_name), _count(usage, output_name)
    if given is None or output is None:
        return None
    # xAI and Gemini leave reasoning out of the output, and count it only in the total.
    reasoning = _count(usage.get(f"{output_name}_details"), "reasoning_tokens") or 0
    output += reasoning if reasoning > output else 0
    output = max(output, (_count(usage, "total_tokens") or 0) - given)
    details = usage.get(f"{input_name}_details")
    written = min(_count(details, "cache_write_tokens") or 0, given)
    read = min(_count(details, "cached_tokens") or 0, given - written)
    plain = Spend(input_tokens=given, output_tokens=output)
    return replace(plain, cache_read_tokens=read, cache_write_tokens=written)


def _count(usage: Json, name: str) -> int | None:
    value = usage.get(name) if isinstance(usage, dict) else None
    return value if isinstance(value, int) and value >= 0 else None
