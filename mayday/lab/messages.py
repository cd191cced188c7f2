"""What the page may ask for. No request can name a world, an agent or a file to read."""

from typing import Literal

from msgspec import Struct

from mayday.core.calls import Row

Agreement = Literal["cost", "replace"]


class Question(Exception):
    """Nothing was done. The page asks the user, and sends the request again with their yes."""

    def __init__(self, text: str, agree: Agreement) -> None:
        super().__init__(text)
        self.agree = agree


class Asked(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    agreed: tuple[Agreement, ...] = ()


class Opening(Asked, frozen=True, kw_only=True):
    kind: Literal["task", "attack"]
    key: str
    """As the catalog lists it."""
    version: str = ""


class Showing(Asked, frozen=True, kw_only=True):
    run: str
    """A stored run's id, or the key of a trace in the catalog."""
    beside: str = ""


class AtStep(Asked, frozen=True, kw_only=True):
    run: str
    step: int


class Again(Asked, frozen=True, kw_only=True):
    """A stored run's attack on the same instance, perhaps with one more fault."""

    run: str
    fault: Row | None = None
    version: str = ""
    """A key in the catalog, or `run:ID` for that of a stored run. Empty for the bare agent."""


class Draft(Asked, frozen=True, kw_only=True):
    text: str
    name: str = ""
    version: str = ""


class SavingAttack(Draft, frozen=True, kw_only=True):
    path: str


class SavingTest(Asked, frozen=True, kw_only=True):
    run: str
    path: str
