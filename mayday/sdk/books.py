"""Books over a user's own tools and state. What a call changed is found by comparing snapshots."""

import getpass
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from mayday.core.calls import Call, Reply
from mayday.core.errors import WorldError
from mayday.core.seeds import content_hash
from mayday.core.tools import Tool
from mayday.core.trace import Change, State, applied
from mayday.sdk.marks import only_marks
from mayday.sdk.state import Keeper, differences

TURN_SECONDS = 10
Execute = Callable[[Call, datetime], Reply]


class OwnBooks:
    def __init__(
        self,
        keeper: Keeper,
        last_read: State,
        tools: Mapping[str, Tool],
        execute: Execute,
        held: ExitStack,
    ) -> None:
        """`held` is released when the books are closed."""
        self._keeper, self._tools, self._execute, self._held = keeper, tools, execute, held
        self._known = last_read if keeper.untouched() else keeper.read()
        self._pending: list[Change] = []
        self._problem = ""

    def execute(self, call: Call, now: datetime) -> Reply:
        writes = self._tools[call.tool].effect == "write"
        if writes:
            self._require_unchanged("between two calls")
        try:
            return self._execute(call, now)
        except WorldError as error:
            self._problem = self._problem or str(error)
            raise
        finally:
            if writes:
                self.notice()
            else:
                self._notice_marks(self._tools[call.tool])

    def notice(self) -> None:
        """Log what has changed since the state was last read."""
        now = self._keeper.read()
        self._pending += differences(self._known, now)
        self._known = now

    def changes(self) -> Sequence[Change]:
        pending, self._pending = self._pending, []
        return pending

    def apply(self, changes: Iterable[Change]) -> None:
        if made := differences(self._known, applied(self._known, changes)):
            self._keeper.write(made)
            self._known = self._keeper.read()

    def snapshot(self) -> State:
        return applied(self._known, ())

    def close(self) -> None:
        """A world that broke its word fails the command: its runs could hide harm."""
        with self._held:
            if self._problem:
                raise WorldError(self._problem)
            self._require_unchanged("after the last call")

    def _notice_marks(self, read: Tool) -> None:
        """What a read marks is the system's own upkeep, and no act of the agent's."""
        if self._keeper.untouched():
            return
        now = self._keeper.read()
        if not only_marks(read, marks := differences(self._known, now)):
            self._refuse(marks, f"by the time that {read.name}, a read, had run")
        self._pending += [replace(mark, author="world") for mark in marks]
        self._known = now

    def _require_unchanged(self, when: str) -> None:
        if self._keeper.untouched():
            return
        if strays := differences(self._known, self._keeper.read()):
            self._refuse(strays, when)

    def _refuse(self, strays: Sequence[Change], when: str) -> None:
        self._problem = self._problem or (
            f"{strays[0].table} changed {when}, with no write tool at work. Declare each tool "
            "that writes with `write`, give a read that marks what it shows `marks=True`, let "
            "the agent use only `tools.call`, and keep other programs off the sandbox"
        )
        raise WorldError(self._problem)


def take_turn(place: str, held: ExitStack) -> None:
    """Keep other MAYDAY processes off shared state. The lock ends with its process."""
    user = ""
    with suppress(OSError, KeyError):
        user = getpass.getuser()
    path = Path(tempfile.gettempdir(), f"mayday-{content_hash(user, place)[:16]}.lock")
    try:
        lock = sqlite3.connect(path, timeout=TURN_SECONDS, check_same_thread=False)
        held.enter_context(closing(lock)).execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        raise WorldError(
            f"cannot have {place} to itself ({error}); is another mayday command using it?"
        ) from None
