"""Carries a recorded trace into the world, where a fault has rows to change and gets a verdict."""

from mayday.core import paths
from mayday.core.calls import Call, Row
from mayday.core.errors import InputError
from mayday.core.trace import Trace
from mayday.core.world import World
from mayday.ingest.sandbox import AttackSandbox, escaped
from mayday.recording.records import Recording


def attack_for(name: str, recording: Recording, world: World) -> Row:
    """With no fault: the rows that the run read, on its task if the world lists that."""
    scene = AttackSandbox(world).scene(name, recording, ())
    rows = "the rows that it read" if scene.setup else "the world's own rows"
    refused = f" The world refused those that it read: {scene.problem}" * bool(scene.problem)
    return {
        "id": f"run-{name}"[:100],
        "description": f"After run {name}, on {rows}.{refused}",
        **({"task": scene.task} if scene.task else {}),
        **({"setup": escaped(scene.setup)} if scene.setup else {}),
    }


def twin_of(call: Call, earlier: int, run: Trace) -> int:
    """The step of the run that is most like this call, which so many of its tool came before."""
    wanted = set(map(repr, paths.leaves(call.args)))
    same_tool = [n for n, step in enumerate(run.steps, 1) if step.asked.tool == call.tool]
    if not same_tool:
        raise InputError(
            f"in your world the agent never calls {call.tool} on this task, so no fault can meet "
            "it there. Give the world the trace's task: pass the tasks.jsonl that `mayday ingest` "
            "wrote as its `tasks`"
        )

    def likeness(place: int) -> tuple[int, int]:
        args = run.steps[same_tool[place] - 1].asked.args
        return len(wanted & set(map(repr, paths.leaves(args)))), -abs(place - earlier)

    return same_tool[max(range(len(same_tool)), key=likeness)]
