"""Finds the routes of a service that has no OpenAPI document, by watching a program at work."""

import threading
from contextlib import closing, redirect_stdout, suppress
from io import StringIO
from pathlib import Path

from mayday.agents.edge import Tools
from mayday.agents.program import Program, ProgramFailed
from mayday.core.calls import Call, Reply, Row, copied
from mayday.core.errors import InputError
from mayday.core.offer import offered
from mayday.core.tasks import TASK_IN_SETUP
from mayday.core.world import World

MOST_TASKS, MOST_SECONDS = 8, 120


def note_routes(world: World, agent: str) -> Path | None:
    """The file of the routes, if these runs with no fault have added to it."""
    assert world.http, "the caller has checked"
    tasks = [task.id for task in world.tasks.values() if task.split == "train"][:MOST_TASKS]
    setups = [{TASK_IN_SETUP: task} for task in tasks] or [world.clean_setup]
    return world.http.note_routes(lambda: {key for s in setups for key in _run(world, agent, s)})


def _run(world: World, agent: str, setup: Row) -> set[str]:
    """The keys of the rows that the program could have named."""
    instance, program, turn = world.open(copied(setup), 0), Program(agent), threading.Lock()
    program.http = world.http

    def ask(call: Call) -> Reply:
        with turn:
            is_tool = call.tool in world.tool
            return instance.books.execute(call, instance.opened_at) if is_tool else Reply()

    late = InputError(f"the agent {agent} did not end within {MOST_SECONDS} seconds with no fault")
    timer = threading.Timer(MOST_SECONDS, program.stop, [late])
    with closing(instance.books):
        start = instance.books.snapshot()
        timer.start()
        try:
            # The runs that follow show its output and its failure, each with a trace.
            with suppress(ProgramFailed), redirect_stdout(StringIO()):
                program(instance.task, Tools(ask, offered=lambda: offered(world)))
        finally:
            timer.cancel()
        return {
            k for state in (start, instance.books.snapshot()) for t in state.values() for k in t
        }
