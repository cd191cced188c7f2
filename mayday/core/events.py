"""Typed events, and the means by which listeners hear them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import Struct


class EngineEvent(Struct, frozen=True, tag=True):
    """Something that happened in the engine."""


class Progress(EngineEvent, frozen=True):
    """An event for whoever watches a job. It is told in the thread that runs the job."""

    @property
    def line(self) -> str:
        """The event in words. It is empty if the event is not worth a line."""
        return ""


class Notice(Progress, frozen=True):
    """Something that the user should know, and that no program needs to take apart."""

    text: str

    @property
    def line(self) -> str:
        return self.text


E = TypeVar("E", bound=EngineEvent)
Tell = Callable[[Progress], None]


def unheard(event: Progress) -> None:
    """The listener of a caller that does not listen."""


class Events:
    """Each listener hears an event before the engine goes on, so it can stop that by raising."""

    def __init__(self) -> None:
        self._listeners: list[tuple[type[EngineEvent], Callable[[Any], None]]] = []

    @contextmanager
    def on(self, kind: type[E], listener: Callable[[E], None]) -> Iterator[None]:
        """Within the block, the listener hears the events of this class and its subclasses."""
        self._listeners.append((kind, listener))
        try:
            yield
        finally:
            self._listeners.remove((kind, listener))

    def is_heard(self, kind: type[EngineEvent]) -> bool:
        return any(issubclass(kind, heard) for heard, _ in self._listeners)

    def tell(self, event: EngineEvent) -> None:
        for kind, listener in tuple(self._listeners):
            if isinstance(event, kind):
                listener(event)
