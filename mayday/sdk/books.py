"""Books over a user's own tools and state."""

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
from mayday.core.waiting import AtTool
from mayday.sdk.marks import only_marks
from mayday.sdk.state.edge import StateEdge
from mayday.sdk.state.keeper import Keeper, Known, force, in_safe_order

TURN_SECONDS = 10
Execute = Callable[[Call, datetime], Reply]


class UserStateBooks:
    def __init__(
        self,
        keeper: Keeper,
        edge: StateEdge,
        start: State,
        tools: Mapping[str, Tool],
        execute: Execute,
        held: ExitStack,
    ) -> None:
        """`held` is released when the books are closed."""
        self._keeper, self._edge, self._tools = keeper, edge, tools
        self._execute, self._held = execute, held
        self._known = Known(start)
        self._pending: list[Change] = []
        self._problem = ""

    def execute(self, call: Call, now: datetime) -> Reply:
        tool = self._tools[call.tool]
        try:
            if tool.effect == "write" and (strays := self._keeper.changes()):
                self._refuse(strays, "between two calls")
            with AtTool():
                reply, made = self._edge.through(
                    call, now, lambda real: self._execute(real, now), tool.idempotency
                )
            if made and tool.effect != "write":
                if not only_marks(tool, made):
                    advice = ", or give a read that only marks rows `marks=True`"
                    self._refuse(made, f"by the time that {call.tool}, a read, had run", advice)
                self._pending += [replace(one, author="world") for one in self._noted(made)]
            elif made:
                self.notice(made)
        except WorldError as error:
            self._problem = self._problem or str(error)
            raise
        return reply

    def notice(self, made: Iterable[Change]) -> None:
        self._pending += self._noted(made)

    def changes(self) -> Sequence[Change]:
        pending, self._pending = self._pending, []
        return pending

    def apply(self, changes: Iterable[Change]) -> None:
        net = {(change.table, change.key): change for change in changes}
        due = [one for place, one in net.items() if one.after != self._known.row(*place)]
        if due:
            order = {table: place for place, table in enumerate(self._known.base)}
            due.sort(key=lambda change: order.get(change.table, len(order)))
            real = in_safe_order([self._edge.real(change) for change in due])
            self._noted(self._edge.shown(force(self._keeper, real)))

    def snapshot(self) -> State:
        """Until a row changes, it is the start itself, which may be large."""
        return applied(self._known.whole(), ()) if self._known.edits else self._known.base

    def close(self) -> None:
        """A world that broke its word fails the command: its runs could hide harm."""
        with self._held:
            if self._problem:
                raise WorldError(self._problem)
            self._refuse(self._keeper.last_changes(), "after the last call")

    def _noted(self, made: Iterable[Change]) -> list[Change]:
        """Without those that no longer show once their stamps have aliases."""
        noted = []
        for change in made:
            noted += self._known.note(change.table, {change.key: change.after})
        return noted

    def _refuse(self, strays: Sequence[Change], when: str, advice: str = "") -> None:
        if strays:
            raise WorldError(
                f"{strays[0].table} changed {when}, with no write tool at work. Declare each tool "
                f"that writes with `write`{advice}; let the agent use only the tools, and edit no "
                "reply that is a part of the state; and keep other programs off the sandbox"
            )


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
