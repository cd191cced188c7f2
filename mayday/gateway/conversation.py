"""The user's side of a run: what they have yet to say to one copy of the agent."""

from collections import deque
from collections.abc import Sequence


class Conversation:
    def __init__(self, request: str, turns: Sequence[str]) -> None:
        self.request, self.turns = request, tuple(turns)
        """As the task gives them."""
        self.script = (request, *turns)
        """What the agent hears from its next start on. The first is its instruction."""
        self.waiting = deque(turns)
        self.is_over = False
        """Whether the user has called the work off, and so asks for it no more."""
        self.begun = self.forgotten = 0
        """How many turns a hook has begun, and how many of those a lost history took with it."""

    def begin(self) -> None:
        """An agent that starts again has lost the conversation, so the user repeats it."""
        self.waiting = deque(self.script[1:])

    def next_turn(self) -> str | None:
        return self.waiting.popleft() if self.waiting else None
