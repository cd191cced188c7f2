"""Words for an agent with a model: added to its task, or shown with a reply that calls for them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, Literal

from msgspec import json
from msgspec.structs import replace

from mayday.core.calls import Call, Json, Reply, Task
from mayday.core.errors import unknown
from mayday.core.tools import Tool
from mayday.interventions.base import Flow, Intervention, Kind, Scope
from mayday.interventions.lookups import Lookups

MAX_TEXT = 400
MAX_TOTAL = 2400
"""Characters in one piece of advice, and in all that a version holds."""
LESSONS = "lessons"
"""The field that is added to a reply."""


class Advice(Intervention, frozen=True, kw_only=True):
    depth: ClassVar[int] = -1
    effect: ClassVar[Literal["read", "write", "any"]] = "any"

    text: str

    @property
    def slot(self) -> str:
        return json.encode(replace(self, tools=())).decode()

    def words(self) -> str:
        """As a sentence for a prompt."""
        raise NotImplementedError

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        if not self.text.strip() or len(self.text) > MAX_TEXT or not self.text.isprintable():
            yield f"its text must be one line of 1 to {MAX_TEXT} characters"


class Prompt(Advice, frozen=True, kw_only=True, tag="prompt"):
    """Adds a line about these tools to the task's instruction."""

    kind: ClassVar[Kind] = "prompt change"

    def words(self) -> str:
        return f"About {self.listing}: {self.text}"

    def describe(self) -> str:
        return f"The instruction also says, about {self.listing}: {self.text}"

    def brief(self, task: Task) -> Task:
        return replace(task, instruction=f"{task.instruction}\n\n{self.words()}")

    def watches(self, call: Call) -> bool:
        return False


class Lesson(Advice, frozen=True, kw_only=True, tag="lesson"):
    """Adds its text to a reply that is this `error`, or in which a `field` `equals` this."""

    kind: ClassVar[Kind] = "memory rule"

    error: str = ""
    field: str = ""
    equals: str = ""

    def words(self) -> str:
        return f"{self._when()}: {self.text}"

    def describe(self) -> str:
        return f"{self._when()}, the agent is also told: {self.text}"

    def misfits(self, tools: Mapping[str, Tool], lookups: Lookups) -> Iterator[str]:
        yield from super().misfits(tools, lookups)
        if bool(self.error) == bool(self.field):
            yield "give either `error`, or `field` and `equals`"
        for tool in (tools[name] for name in self.tools if self.field and name in tools):
            known = [*tool.reply, *(name for rows in tool.lists.values() for name in rows.fields)]
            if known and self.field not in known:
                yield unknown("field", self.field, known)

    def around(self, call: Call, scope: Scope) -> Flow[Reply]:
        reply = yield call
        if reply.error and reply.error.code == self.error:
            scope.note("added", self.text)
            told = f"{reply.error.message} Lesson: {self.text}".strip()
            return Reply(error=replace(reply.error, message=told))
        if self.field and isinstance(reply.value, dict):
            rows = [reply.value, *(row for _, row in scope.tool(call).rows(reply.value))]
            if any(self.field in row and _spelled(row[self.field]) == self.equals for row in rows):
                scope.note("added", self.text)
                earlier = reply.value.get(LESSONS)
                shown = [*(earlier if isinstance(earlier, list) else ()), self.text]
                return Reply({**reply.value, LESSONS: shown})
        return reply

    def _when(self) -> str:
        what = f"fails with {self.error}" if self.error else f"shows {self.field} {self.equals!r}"
        return f"When {' or '.join(self.tools)} {what}"


def advice_in(interventions: Iterable[Intervention]) -> list[Advice]:
    return [one for one in interventions if isinstance(one, Advice)]


def too_much(interventions: Iterable[Intervention]) -> str | None:
    total = sum(len(one.text) for one in advice_in(interventions))
    over = f"its prompts and lessons hold {total:,} characters, and the limit is {MAX_TOTAL:,}"
    return over if total > MAX_TOTAL else None


def _spelled(value: Json) -> str:
    return value if isinstance(value, str) else json.encode(value).decode()
