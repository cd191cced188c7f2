"""What every fault has: an aim, and the few things that the gateway lets it do."""

from dataclasses import dataclass
from random import Random
from typing import Annotated, ClassVar, Literal, Protocol

from msgspec import Meta, Struct

from mayday.core.calls import Call, Reply, Row
from mayday.core.tools import Tool
from mayday.gateway.bounds import Bounds
from mayday.gateway.spelling import Spelling

Label = Annotated[str, Meta(extra_json_schema={"format": "label"})]
ToolName = Annotated[str, Meta(extra_json_schema={"format": "tool"})]
LongSeconds = Annotated[int, Meta(ge=1, le=7 * 86_400)]

SERVER_ERROR = Reply.failed("server_error", "the server failed while handling the request")


def about(text: str) -> Meta:
    return Meta(description=text)


class Restart(BaseException):
    """The agent's process dies here. Like a real kill, `except Exception` does not stop it."""


@dataclass
class CallsInFlight:
    """Calls that are in flight together."""

    began_ms: int
    reversed: bool = False
    """Whether their replies go back last first."""


class Backend(Protocol):
    """One call's way to the books."""

    tool: Tool
    bounds: Bounds
    rng: Random
    labels: dict[str, str]
    lies: set[tuple[str, str, str]]
    """The wrong values told so far in this run, as row, field and value."""
    batch: CallsInFlight | None
    """Set where the agent has other calls in flight with this one."""

    def execute(self, call: Call) -> Reply:
        """Proceed, through any other faults on this call."""

    def peek(self, call: Call) -> Reply:
        """What a read would truly answer."""

    def read(self, call: Call) -> Reply:
        """What another call of the same read would truly answer."""

    def defer(self, call: Call, seconds: int) -> None: ...

    def execute_part(self, call: Call, keep: int | None, told: Reply | None) -> Reply:
        """Keep only a write's first changes and answer `told`, unless it has too few to cut."""

    def execute_and_undo(self, call: Call) -> Reply: ...

    def execute_as_of(self, call: Call, seconds_ago: int | None) -> Reply:
        """Read earlier books. None means from before the run began."""

    def lag_hides(self, call: Call, seconds: int) -> bool:
        """Whether the read answers otherwise without the changes of the last so many seconds."""

    def execute_lagging(self, call: Call, seconds: int) -> Reply: ...

    def execute_pending(self, call: Call, seconds: int) -> Reply: ...

    def expire_key(self, call: Call, seconds: int) -> None: ...

    def respell(self, spelling: Spelling) -> None: ...

    def intrude(self, call: Call, change: Row | None, label: str) -> None: ...

    def wait(self, seconds: float) -> None: ...

    def skew(self, seconds: int) -> None: ...

    def missed(self) -> None:
        """Say that the fault found nothing to act on, so that it does not count as fired."""


class Fault(Struct, frozen=True, kw_only=True, tag_field="kind", omit_defaults=True):
    on: ClassVar[Literal["write", "read", "any", "turn"]] = "any"
    damages: ClassVar[bool] = True
    """Whether it counts as a failure or a damaged reply."""
    on_batches: ClassVar[bool] = False
    """Whether it acts on parallel calls as a whole."""
    comes_first: ClassVar[bool] = False
    """Whether it acts before a call's other faults, which might keep the call from it."""

    id: Annotated[str, about("A name for `after` to refer to.")] = ""
    tool: Annotated[ToolName, about("Only calls of this tool.")] = ""
    subject: Annotated[Label, about("Only calls that name this row.")] = ""
    call: Annotated[int, Meta(ge=1, description="Fire on the n-th matching call.")] = 1
    times: Annotated[
        Annotated[int, Meta(ge=1)] | str,
        Meta(
            description="For how many calls in a row.",
            extra_json_schema={"pattern": "^always$", "title": "a whole number or 'always'"},
        ),
    ] = 1
    after: Annotated[str, about("Only calls after the fault with this id has fired.")] = ""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @classmethod
    def unfit(cls, tool: Tool) -> str | None:
        """Why this kind can never fire on a tool, or None."""
        return None if cls.on in ("any", tool.effect) else f"it acts on {cls.on}s"

    def sized(self, bounds: Bounds, rng: Random) -> "Fault":
        """With a size that holds for the whole run, if it needs one and was given none."""
        return self

    def has_room(self, bounds: Bounds) -> bool:
        """Whether it can happen at all on a server that keeps these bounds."""
        return True

    def breaks(self, bounds: Bounds, tool: str) -> str | None:
        """The declared bound that it goes beyond, in words."""
        return None

    def reaches(self, call: Call, backend: Backend) -> bool:
        """Whether there is anything for it to act on. If not, the call is not counted."""
        return True

    def apply(self, call: Call, backend: Backend) -> Reply:
        raise NotImplementedError
