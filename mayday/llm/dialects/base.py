"""What the providers' APIs have in common: a model's turn, and what each can be asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from msgspec import DecodeError, json

from mayday.core.calls import Json, Row, listed
from mayday.core.offer import Offer
from mayday.core.spend import Spend

Stop = Literal["done", "paused", "cut", "refused", "full"]
"""`cut`: the turn is not whole, so its calls must not be made. `full`: no context is left."""

STOPS: dict[str | None, Stop] = {
    "pause_turn": "paused",
    "max_tokens": "cut",
    "length": "cut",
    "schema_enforcement_failed": "cut",
    "refusal": "refused",
    "content_filter": "refused",
    "model_context_window_exceeded": "full",
}


@dataclass(frozen=True)
class Choice:
    """A tool call that the model asks for. `args` is None where it wrote no JSON object."""

    id: str
    tool: str
    args: Row | None


@dataclass(frozen=True)
class ModelTurn:
    said: Sequence[Row]
    """To add to the conversation as it is, thinking included."""
    text: str
    choices: Sequence[Choice]
    stop: Stop


@dataclass(frozen=True)
class ToolResult:
    choice: Choice
    text: str
    failed: bool


class Dialect(Protocol):
    limits: tuple[str, ...]
    """The fields of a request that limit the output. The first is set where none is."""
    talk: str
    """The field of a request that holds the conversation."""
    effort: str
    """The path of the field that says how hard to reason."""

    def request(self, system: str, messages: list[Row], tools: Sequence[Offer] = ()) -> Row: ...

    def shaped(self, schema: Row) -> Row:
        """The fields that ask for an answer in this schema."""

    def turn(self, reply: Row) -> ModelTurn:
        """Raises `msgspec.ValidationError` if this is no reply of the API."""

    def usage(self, reply: Row) -> Spend | None: ...

    def results(self, told: Sequence[ToolResult]) -> list[Row]: ...

    def replaced(self, reply: Row, place: int, choice: Choice) -> Row:
        """The reply with another choice in the place of one."""

    def naming(self, value: Row) -> Iterator[Row]:
        """The parts of a request or a reply whose `name` is that of a tool, the offers first."""


def records(value: Json) -> list[Row]:
    """A user's agent may send anything, and it is for the provider to refuse it."""
    return [one for one in listed(value) if isinstance(one, dict)]


def as_text(value: Json) -> str:
    return json.encode(value).decode()


def arguments(given: Json) -> Row | None:
    if not isinstance(given, str):
        return given if isinstance(given, dict) else None if given else {}
    try:
        return json.decode(given or "{}", type=dict[str, Any])
    except (DecodeError, RecursionError):
        return None
