"""What a campaign rehearsed on a stand-in, and the findings that the real agent did not confirm."""

from collections.abc import Iterator

from msgspec import Struct

from mayday.report.text import count

TITLE = "Unconfirmed findings"
CAPTION = (
    "The stand-in failed these, and the real agent has not confirmed them. "
    "They are in no figure, and are not among the regressions."
)
HEAD = ("Attack", "Root cause", "The real agent", "The stand-in's run")


class Unconfirmed(Struct, frozen=True, kw_only=True):
    """One cause of the stand-in's failures, which the real agent has not confirmed."""

    name: str
    cause: str
    tries: int
    """The paid runs in which the real agent did not fail in that way."""
    run: str
    attack: str
    """The file, for `mayday run`."""


class Rehearsal(Struct, frozen=True, kw_only=True):
    recorded: int
    """The real agent's runs from which the stand-in was built."""
    reactions: dict[str, int]
    """What it did in them after a write whose outcome was unknown, and how often."""
    runs: int
    """The free runs. They are not among the campaign's `episodes`."""
    rounds: int = 0
    unconfirmed: list[Unconfirmed] = []
    unvalidated: str = ""
    """The file of the rehearsed version, if the real agent has not validated it."""
    given_up: str = ""
    """Why the campaign went on without rehearsal, if it did."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return [(one.name, one.cause, _tried(one.tries), one.run) for one in self.unconfirmed]

    def notes(self) -> Iterator[str]:
        if self.rounds:
            yield (
                f"A stand-in, built from {count(self.recorded, 'recorded run')}, was attacked and "
                f"repaired in {count(self.runs, 'free run')}. Every score is the real agent's. "
                "Its training runs are also those that test the rehearsed version."
            )
        if self.rounds and self.reactions:
            seen = ", ".join(f"{name} ({times})" for name, times in self.reactions.items())
            yield f"With a write in doubt, the recorded agent {seen}."
        if self.unvalidated:
            yield f"The real agent has not validated the rehearsed version, {self.unvalidated}."
        if self.given_up:
            yield f"The campaign went on without rehearsal: {self.given_up}."


def _tried(tries: int) -> str:
    return f"not shown in {count(tries, 'run')}" if tries else "not tried"
