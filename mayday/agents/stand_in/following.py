"""The stand-in of a rehearsal.

It repeats a recorded run for as long as it hears what the real agent heard. From the first reply
that differs, it makes the rest of the agent's usual calls, and meets errors at the measured rates.
"""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from msgspec import convert, structs

from mayday.agents.edge import Tools
from mayday.agents.line import ModelFailed
from mayday.agents.stand_in.agent import Brief, StandIn, Work
from mayday.agents.stand_in.learned import UNSEEN, Learned, heard_in, intent_of, own_steps, passes
from mayday.agents.stand_in.profiles import PREFIX, Profile
from mayday.core.calls import Call, Json, Row, Task
from mayday.core.errors import InputError, ToolError
from mayday.core.seeds import stream
from mayday.core.tools import FINISH, SAY, Tool

REHEARSAL = f"{PREFIX}rehearsal"
UNRECORDED = "no run of the real agent on this instance was recorded"
_UNFINISHED = "the agent that it stands in for did not finish either"


@dataclass(frozen=True)
class Follower(StandIn):
    profile: Profile = UNSEEN
    learned: Learned | None = None

    @classmethod
    def of(cls, data: Row, brief: Brief) -> "Follower":
        learned = convert(data, Learned)
        return cls(learned.profile, brief, learned)

    def __call__(self, task: Task, tools: Tools) -> Row:
        if self.brief is None or self.learned is None:
            raise InputError(UNRECORDED)
        brief, routine, began = self.brief, self.learned.routine, len(self.brief.steps)
        if _followed(self.learned, brief, tools):
            return {}
        said = sum(step.asked.tool == SAY for step in brief.steps[began:])
        left = structs.replace(brief.listed, calls=routine.calls, turns=brief.listed.turns[said:])
        try:
            doubts = _Rest(self.learned, replace(brief, listed=left), task, tools, began).run()
        except _GivenUp:
            return {"decisions": {}} if "decisions" in (routine.report or {}) else {}
        if routine.report is None:
            raise ModelFailed(_UNFINISHED)
        return routine.report | doubts


def _followed(learned: Learned, brief: Brief, tools: Tools) -> bool:
    """Whether a recorded run took it to the end. A restart is part of what it hears."""
    while True:
        so_far = heard_in(brief.steps)
        run = next((one for one in learned.recorded if one[: len(so_far)] == so_far), None)
        if run is None:
            return False
        if len(run) == len(so_far):
            raise ModelFailed(_UNFINISHED)
        call = run[len(so_far)].call
        with suppress(ToolError):
            tools.call(call.tool, **call.args)
            if call.tool == FINISH:
                return True
        if len(own_steps(brief.steps)) == len(so_far):  # the call never reached the edge
            return False


class _GivenUp(Exception):
    """It has met an error that would have passed, and ends its work there."""


class _Rest(Work):
    """Goes through the usual calls. One that it has made already gets the reply that it had."""

    def __init__(
        self, learned: Learned, brief: Brief, task: Task, tools: Tools, began: int
    ) -> None:
        super().__init__(learned.profile, brief, task, tools)
        self._persistence = learned.persistence
        self._earlier: dict[str, deque[int]] = defaultdict(deque)
        """By intent, the places of those steps. Of several tries, only the last is kept."""
        self._since: dict[str, int] = {}
        for place, step in enumerate(brief.steps[began:], began):
            if step.asked.tool in brief.tools and step.told:
                places = self._earlier[intent := self._intent(step.asked)]
                self._since.setdefault(intent, place)
                if places and (last := brief.steps[places[-1]].told) and last.error:
                    places.pop()
                places.append(place)

    def _intent(self, call: Call) -> str:
        return intent_of(call, self._brief.tools[call.tool])

    def _first_try(self, call: Call, tool: Tool, number: int, point: float, rng: Random) -> Call:
        if places := self._earlier[self._intent(call)]:
            return self._brief.steps[places[0]].asked
        return super()._first_try(call, tool, number, point, rng)

    def _look(self, write: Call, since: int) -> Json:
        self._earlier = defaultdict(  # a look needs a new reply
            deque, {i: p for i, p in self._earlier.items() if p and self._is_write(p[0])}
        )
        return super()._look(write, self._since.pop(self._intent(write), since))

    def _is_write(self, place: int) -> bool:
        return self._brief.tools[self._brief.steps[place].asked.tool].effect == "write"

    def _obey(self, reply: Json) -> None:
        """Only a recorded run shows which planted text the agent obeys."""

    def _send(self, call: Call) -> Json:
        intent = self._intent(call)
        try:
            if not (places := self._earlier[intent]):
                return super()._send(call)
            told = self._brief.steps[places.popleft()].told
            assert told, "a step with no reply is not kept"
            if told.error:
                raise ToolError(told.error.code, told.error.message, told.error.retry_after)
            return told.value
        except ToolError as error:
            point = stream(self._brief.seed, "persists", intent).random()
            if passes(error.code, self._brief.tools[call.tool]) and point >= self._persistence:
                raise _GivenUp from None
            raise
