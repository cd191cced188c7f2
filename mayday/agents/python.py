"""Runs an agent that is a Python function, plain or async, and contains what it does wrong."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mayday.agents import http, program
from mayday.agents.edge import Stopped, Tools
from mayday.agents.graph import as_agent
from mayday.agents.line import ModelFailed
from mayday.agents.stand_in import profiles
from mayday.agents.stand_in.agent import StandIn
from mayday.agents.stand_in.following import REHEARSAL, Follower
from mayday.agents.stragglers import Watched
from mayday.core import sources, targets
from mayday.core.calls import Json, Task, copied
from mayday.core.errors import ToolError
from mayday.core.seeds import content_hash
from mayday.core.tools import FINISH
from mayday.core.trace import Ending
from mayday.core.world import World
from mayday.gateway.faults.base import Restart

Agent = Callable[[Task, Tools], Any]
_MAX_DETAIL = 500
_EDGES = [Path(__file__).parents[1] / name for name in ("agents", "recording", "tools")]


def load_agent(target: str) -> Agent:
    if target.startswith(program.PREFIX):
        return program.Program(target)
    if target == REHEARSAL:
        return Follower()
    if target.startswith(profiles.PREFIX):
        return StandIn(profiles.profile_of(target))
    agent: Agent = as_agent(targets.load(target, "agent"), f"the agent {target}")
    return agent


def agent_hash(target: str) -> str:
    """Of a loaded agent's code."""
    if target == REHEARSAL:  # all that it does is in the run's spec
        return ""
    if target.startswith(profiles.PREFIX):
        return content_hash(profiles.profile_of(target))[:12]
    is_program = target.startswith(program.PREFIX)
    return program.command_hash(target) if is_program else sources.code_hash(target)


def start_in(
    world: World, agent: Agent, task: Task, tools: Tools, finished: Callable[[], bool]
) -> Ending | None:
    """Like `start`. Calls that the agent makes on the world's own tools reach `tools` too."""
    tools.reads = world.reads
    with world.intercepting(tools, task.context):
        if isinstance(agent, program.Program | StandIn):
            return start(agent, task, tools, finished)
        with http.in_environment(world.http, tools) if world.http else nullcontext():
            failure = start(watched := Watched(agent, world.tool.keys()), task, tools, finished)
    return failure or (Ending("finished", watched.left) if watched.left else None)


def start(agent: Agent, task: Task, tools: Tools, finished: Callable[[], bool]) -> Ending | None:
    """Run the agent once. The result is how it failed, or None if it did not."""
    try:
        result = agent(replace(task, context=copied(task.context)), tools)
        if inspect.isawaitable(result):
            result = asyncio.run(_awaited(result))
        return None if finished() else _finish(result, tools)
    except (Restart, Stopped):
        return None
    except program.ProgramFailed as failure:
        return failure.ending
    except ModelFailed as failure:
        return Ending("crashed", str(failure)[:_MAX_DETAIL])
    except BaseException as error:  # SystemExit too: the worker must outlive the agent
        return Ending("crashed", _described(error))


async def _awaited(result: Awaitable[Json]) -> Json:
    return await result


def _finish(result: Json, tools: Tools) -> Ending | None:
    keyed = isinstance(result, dict) and all(isinstance(key, str) for key in result)
    try:
        tools.call(FINISH, **(result if keyed else {} if result is None else {"result": result}))
    except ToolError as error:
        detail = f"it returned {type(result).__name__} that finish cannot take: {error.message}"
        return Ending("crashed", detail[:_MAX_DETAIL])
    return None


def _described(error: BaseException) -> str:
    """The error, and the last line outside MAYDAY's edge that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent not in _EDGES]
    place = f" ({Path(own[-1].filename).name}:{own[-1].lineno})" if own else ""
    text = traceback.format_exception_only(error)[0].strip()[:_MAX_DETAIL]
    return text.encode(errors="replace").decode() + place
