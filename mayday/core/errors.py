"""The errors that users meet: bad input, a tool that failed, and work that cannot go on now."""

from collections.abc import Iterable
from difflib import get_close_matches

from mayday.core.calls import OUTCOME_UNKNOWN

Where = tuple[str | int, ...]
"""A place in a document, such as `("faults", 0, "kind")`."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the cause."""

    def __init__(self, message: str, where: Where = ()) -> None:
        super().__init__(message)
        self.message = message
        self.where = where

    def __str__(self) -> str:
        return f"{dotted(self.where)}: {self.message}" if self.where else self.message

    def under(self, *parents: str | int) -> "InputError":
        """The same error, for a caller that knows where in the document the part sits."""
        return InputError(self.message, (*parents, *self.where))


class Paused(Exception):
    """A budget or a quota is spent, or a provider is down. What was done so far stands."""


class WorldError(InputError):
    """A user's world does not behave as it was declared, so no run on it can be trusted."""

    def under(self, *parents: str | int) -> "InputError":
        return self


class ToolError(Exception):
    """A tool answered with an error. `retry_after` is in seconds, or None."""

    def __init__(self, code: str, message: str = "", retry_after: float | None = None) -> None:
        super().__init__(code, message, retry_after)
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.in_doubt = code in OUTCOME_UNKNOWN
        """Whether the call was a write that may have been saved all the same."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" if self.message else self.code


def dotted(where: Where) -> str:
    """Spell a place as `faults[0].kind`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in where).lstrip(".")


def unknown(what: str, given: object, known: Iterable[object]) -> str:
    """Say that a name is unknown, with the nearest known one or else the choices."""
    names = [str(name) for name in known]
    shown = str(given)[:80]
    by_case = {name.lower(): name for name in names}
    if near := get_close_matches(shown.lower(), by_case, n=1, cutoff=0.5):
        return f"unknown {what} {shown!r}; did you mean {by_case[near[0]]!r}?"
    if not names:
        return f"unknown {what} {shown!r}; none is defined here"
    return f"unknown {what} {shown!r}; choose from {', '.join(names[:30])}"
