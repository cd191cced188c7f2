"""A piece of work that tells typed events: run it with listeners, or iterate over its events."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic, TypeVar

from mayday.core.events import Events, Progress

T = TypeVar("T")


class Finished(Progress, Generic[T], frozen=True):
    """The last event of a job that came to its end."""

    result: T


@dataclass(frozen=True)
class Job(Generic[T]):
    work: Callable[[Events], T]

    def run(self, events: Events | None = None) -> T:
        """Do the work in this thread, where Ctrl-C reaches it and the user's world was loaded."""
        events = events or Events()
        result = self.work(events)
        events.tell(Finished(result))
        return result

    def __iter__(self) -> Generator[Progress, None, None]:
        """Do the work in another thread, yield its events, and raise what it raises.

        If the iterator is closed early, the job is interrupted at its next event, as by Ctrl-C.
        """
        told: SimpleQueue[Progress | None] = SimpleQueue()
        events, is_closed = Events(), False

        def hand_over(event: Progress) -> None:
            if is_closed:
                raise KeyboardInterrupt
            told.put(event)

        with events.on(Progress, hand_over), ThreadPoolExecutor(1) as thread:
            work = thread.submit(copy_context().run, self.run, events)
            work.add_done_callback(lambda _: told.put(None))
            try:
                yield from iter(told.get, None)
            finally:
                is_closed = True
            work.result()
