"""The defects that can be planted in any world."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from mayday.core.calls import Call, Reply
from mayday.core.defects import CHECKER, Defect, Send
from mayday.core.tools import FINISH
from mayday.core.trace import Change
from mayday.core.world import Books, World

Written = tuple[Reply, Sequence[Change]]


def _saves_nothing(call: Call, books: Books, now: datetime) -> Written:
    reply = books.execute(call, now)
    books.apply([change.inverse() for change in reversed(books.changes())])
    return reply, ()


def _drops_a_change(call: Call, books: Books, now: datetime) -> Written:
    return books.execute(call, now), books.changes()[:-1]


def _writes_twice(world: World, call: Call, books: Books, now: datetime) -> Written:
    tool, reply = world.tool[call.tool], books.execute(call, now)
    books.execute(call.without(tool.idempotency, tool.precondition), now)
    return reply, books.changes()


def _raises(call: Call, send: Send, ids: Mapping[str, str]) -> Reply:
    if call.tool == FINISH:
        raise RuntimeError("a planted defect")
    return send(call)


def general_defects(world: World) -> list[Defect]:
    attack = {"setup": world.clean_setup}
    tampers = {
        "a write reports success and saves nothing": partial(_saves_nothing),
        "the gateway drops a change from its log": partial(_drops_a_change),
        "the books make each write twice": partial(_writes_twice, world),
    }
    return [
        Defect(story="raises at the end", caught_by="agent_crashed", attack=attack, agent=_raises),
        *(
            Defect(story=story, caught_by=CHECKER, attack=attack, simulator=tamper)
            for story, tamper in tampers.items()
        ),
    ]
