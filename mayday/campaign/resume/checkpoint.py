"""Turns a campaign's working state into bytes and back, for the same code to go on from.

A checkpoint is only a short cut through the journal, so it is no stored format: other code never
reads it.
"""

import io
import pickle
from collections.abc import Mapping
from typing import Any

from mayday.campaign.resume.journal import Damaged
from mayday.core.world import World

Fixtures = Mapping[str, object]
"""What the state refers to, but each process makes for itself: saved by name, not by value."""

UNSAVEABLE = (pickle.PicklingError, TypeError, AttributeError, RecursionError)
"""What `frozen` raises if a user's world has put such a value into the state."""


def world_fixtures(world: World) -> dict[str, object]:
    """A user's world may hold functions that cannot be pickled."""
    tools = {f"tool {name}": tool for name, tool in world.tool.items()}
    return {"world": world, **tools}


def frozen(state: object, fixtures: Fixtures) -> bytes:
    names = {id(fixture): name for name, fixture in fixtures.items()}

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: object) -> Any:
            return (_fixture, (names[id(value)],)) if id(value) in names else NotImplemented

    written = io.BytesIO()
    Pickler(written, pickle.HIGHEST_PROTOCOL).dump(state)
    return written.getvalue()


def thawed(checkpoint: bytes, fixtures: Fixtures) -> Any:
    """Raises `Damaged`."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if (module, name) == (__name__, _fixture.__name__):
                return fixtures.__getitem__
            return super().find_class(module, name)

    try:
        return Unpickler(io.BytesIO(checkpoint)).load()
    except Exception as error:  # a damaged pickle can raise anything
        raise Damaged(f"its checkpoint is cut short or damaged: {error}") from None


def _fixture(name: str) -> object:
    """Stands, in a checkpoint, for the look-up that `thawed` puts in its place."""
    raise LookupError(name)
