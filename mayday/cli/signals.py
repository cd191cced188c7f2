"""Makes each way of asking a command to stop as clean as Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_TIDYING_SECONDS = 10
"""So long, further signals are ignored: `timeout` sends two, and people press Ctrl-C twice."""


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays ignored."""
    deaf_until = 0.0

    def stop(number: int, frame: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _TIDYING_SECONDS
            raise KeyboardInterrupt

    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    heard = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, stop) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
