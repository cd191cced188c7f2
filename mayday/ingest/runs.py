"""A run in production, whatever format it came in. It still holds its secrets."""

from dataclasses import dataclass, field

from mayday.core.calls import Call, Reply
from mayday.core.secrets import Secrets


@dataclass(frozen=True)
class IngestedStep:
    call: Call
    reply: Reply | None
    """None if the trace shows that none came."""
    began_ns: int
    ended_ns: int
    """Where only messages are known, these two are places among them."""
    call_id: str = ""
    turn: int | None = None
    """How many messages the user had sent by then. None stands for all that the run holds."""


@dataclass(frozen=True)
class Transcript:
    """What was said, apart from the calls."""

    user: tuple[str, ...] = ()
    system: tuple[str, ...] = ()
    answer: str = ""


@dataclass(frozen=True)
class IngestedRun:
    name: str
    """The trace's id, or for a message list the file's name and a hash."""
    steps: tuple[IngestedStep, ...]
    words: Transcript
    session: str = ""
    """The conversation or thread that it is a part of."""
    secrets: Secrets = field(default_factory=Secrets)
    """Those that the rest of the trace gave away, as in a header or a system prompt."""
    stray_results: int = 0
    """How many tool results answer no call that could be read."""
