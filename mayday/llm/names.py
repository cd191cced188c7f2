"""How a model is named: `anthropic:ID`, `bedrock:ID`, `openai:ID` or `openai-responses:ID`."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from mayday.core.errors import InputError, unknown

Api = Literal["anthropic", "openai"]
RESPONSES = "openai-responses"
APIS: dict[str, Api] = {
    "anthropic": "anthropic",
    "bedrock": "anthropic",
    "openai": "openai",
    RESPONSES: "openai",
}
MAX_NAME = 300


@dataclass(frozen=True)
class ModelName:
    provider: str
    id: str
    base_url: str | None = None

    @property
    def api(self) -> Api:
        return APIS[self.provider]

    @property
    def vendor(self) -> str:
        """Whose key, SDK and prices apply."""
        return "openai" if self.provider == RESPONSES else self.provider

    def __str__(self) -> str:
        return f"{self.provider}:{self.id}"


def model_name(given: str, base_url: str | None = None) -> ModelName:
    provider, colon, id_ = given.partition(":")
    if not colon or not id_.strip() or len(given) > MAX_NAME or not given.isprintable():
        raise InputError(
            f"the model {given[:80]!r} must be anthropic:ID, bedrock:ID, openai:ID or "
            "openai-responses:ID, such as anthropic:claude-haiku-4-5"
        )
    if provider not in APIS:
        raise InputError(unknown("provider", provider, APIS))
    if base_url is not None and not _is_address(base_url):
        raise InputError("a base URL starts with http:// or https://, and names a host")
    return ModelName(provider, id_.strip(), base_url)


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        known = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        return False
    return known and bool(parts.hostname) and text.isprintable()
