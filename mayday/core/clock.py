"""Virtual time, and how it is written."""

from datetime import datetime, timedelta

_MS = timedelta(milliseconds=1)


class Clock:
    """Milliseconds since the books were opened. Waiting moves it; nothing else does."""

    def __init__(self, opened_at: datetime) -> None:
        self.opened_at = opened_at
        self.ms = 0
        self.skew_ms = 0

    def advance(self, ms: int) -> None:
        self.ms += ms

    def agent_time(self) -> datetime:
        return self.opened_at + _MS * self.ms

    def server_time(self) -> datetime:
        """Never behind the agent's, so that a fresh reply never looks stale."""
        return self.opened_at + _MS * (self.ms + self.skew_ms)


def iso(moment: datetime) -> str:
    return moment.isoformat("T", "milliseconds")
