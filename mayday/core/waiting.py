"""Tells whoever times this process when the time is one of the user's tools', not the agent's."""

from collections.abc import Callable
from typing import ClassVar


class AtTool:
    """Entered around each call of a user's tool."""

    tell: ClassVar[list[Callable[[bool], None]]] = []

    def __enter__(self) -> None:
        for tell in self.tell:
            tell(True)

    def __exit__(self, *error: object) -> None:
        for tell in self.tell:
            tell(False)
