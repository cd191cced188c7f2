"""Makes a recording of a run, without its secrets."""

from collections.abc import Sequence
from heapq import heappop, heappush

from msgspec import to_builtins

from mayday.core import trace
from mayday.core.calls import Call, Reply, Row, Task
from mayday.core.tools import FINISH, NOW, SLEEP
from mayday.core.trace import Ending, Kind
from mayday.ingest.runs import IngestedRun, IngestedStep
from mayday.recording.records import ANY_FILE, Recording, ToolNote, blank
from mayday.recording.running import scrubbed

NO_INSTRUCTION = "(The trace does not hold what the user asked.)"
_KINDS: dict[str, Kind] = {FINISH: "finish", NOW: "clock", SLEEP: "clock"}


def recording_of(run: IngestedRun) -> Recording:
    """Its first steps are the run's, one for one."""
    steps = _in_order(run.steps)
    last = run.steps[-1] if run.steps else None
    ending = Ending("finished")
    if last and last.reply is None:
        ending = Ending("broken", f"the trace ends before {last.call.tool} has answered")
    elif not last or last.call.tool != FINISH:
        report = {"message": run.words.answer} if run.words.answer else {}
        tick = 2 * len(steps) + 1
        steps.append(_recorded(Call(FINISH, report), Reply(), tick, tick + 1))
    names: dict[str, Row] = {}
    for step in (step for step in steps if step.kind == "tool"):
        names.setdefault(step.asked.tool, {}).update({name: {} for name in step.asked.args})
    # A replay answers for any LangChain tool of such a name, and stops any function of that name.
    tools = {
        tool: ToolNote(
            f"{ANY_FILE}:{tool}", tool, {"type": "object", "properties": known}, "langchain"
        )
        for tool, known in names.items()
    }
    task = Task(run.words.user[0] if run.words.user else NO_INSTRUCTION, ())
    run.secrets.learn([run.words.system, run.words.user])
    return scrubbed(blank(task, 0, tools).with_steps(steps, ending), run.secrets)


def user_words(run: IngestedRun) -> list[str]:
    """Each of the user's messages, without its secrets."""
    calls = [(step.call, step.reply) for step in run.steps]
    run.secrets.learn([run.words.system, to_builtins(calls)])
    return list(run.secrets.scrub(run.words.user))


def _in_order(steps: Sequence[IngestedStep]) -> list[trace.Step]:
    """Calls that overlap in time become parallel calls."""
    began: list[int] = []
    ended: dict[int, int] = {}
    in_flight: list[tuple[int, int]] = []
    for number, step in enumerate([*steps, None]):
        while in_flight and (step is None or in_flight[0][0] <= step.began_ns):
            ended[heappop(in_flight)[1]] = len(began) + len(ended) + 1
        began.append(len(began) + len(ended) + 1)
        if step and step.reply:
            heappush(in_flight, (step.ended_ns, number))
    return [_recorded(s.call, s.reply, began[n], ended.get(n, 0)) for n, s in enumerate(steps)]


def _recorded(call: Call, reply: Reply | None, began: int, ended: int) -> trace.Step:
    kind = _KINDS.get(call.tool, "tool")
    return trace.Step(call, reply, kind=kind, origin="live", began=began, ended=ended)
