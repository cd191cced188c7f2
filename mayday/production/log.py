"""The log of decisions: one JSON record each, without secrets."""

import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from msgspec import json, to_builtins

from mayday.core.calls import Json, Row
from mayday.core.clock import iso
from mayday.core.errors import InputError
from mayday.core.secrets import Secrets

LOG_FORMAT = 1
Sink = Callable[[Row], object]
_logger = logging.getLogger("mayday")


def sink_for(log: str | os.PathLike[str] | Sink | None) -> Sink | None:
    if log is None or callable(log):
        return log
    path = Path(log).absolute()
    try:
        _append(path, b"")
    except OSError as error:
        raise InputError(f"{log}: the log cannot be written: {error.strerror}") from None
    return partial(_to_file, path)


class Log:
    """That of one operation. With no sink, it goes to the logger `mayday` at INFO."""

    def __init__(self, sink: Sink | None, heading: Row) -> None:
        self._sink, self._heading = sink, heading

    def write(self, event: str, **facts: Json) -> bool:
        """False if the record is lost."""
        if self._sink is None and not _logger.isEnabledFor(logging.INFO):
            return True
        head = {"format": LOG_FORMAT, "at": iso(datetime.now(UTC)), **self._heading}
        try:
            told = to_builtins(facts)
            may_hold_one = self._secrets.suspects(json.encode(told))
            record = {
                **head,
                "event": event,
                **(self._secrets.scrub(told) if may_hold_one else told),
            }
            if self._sink:
                self._sink(record)
            else:
                _logger.info("%s", json.encode(record).decode())
        except Exception:
            _logger.exception("a decision could not be logged")
            return False
        return True

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets()


def _to_file(path: Path, record: Row) -> None:
    _append(path, json.encode(record) + b"\n")


def _append(path: Path, line: bytes) -> None:
    """Opened each time, so that it can be rotated; one write, so that processes can share it."""
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        if os.write(file, line) < len(line):
            raise OSError("the disk is full")
    finally:
        os.close(file)
