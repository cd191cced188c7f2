"""Gives an agent the address at which its requests to the world's service become calls."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from mayday.agents.edge import Tools
from mayday.core.calls import Call, Reply
from mayday.core.errors import ToolError
from mayday.core.world import HttpService

VARIABLE = "MAYDAY_HTTP_URL"


def serving(
    service: HttpService, tools: Tools, on_stop: Callable[[BaseException], None]
) -> AbstractContextManager[str]:
    """`on_stop` gets what would have been raised in an agent that called `tools` itself."""

    def ask(call: Call) -> Reply:
        try:
            return Reply(tools.call(call.tool, **call.args))
        except ToolError as error:
            return Reply.failed(error.code, error.message, error.retry_after)
        except BaseException as stop:
            on_stop(stop)
            return Reply.failed("timeout", "the run is over")

    return service.serving(ask)


@contextmanager
def in_environment(service: HttpService, tools: Tools) -> Iterator[None]:
    """For an agent in this process. Once it is stopped, each connection of its is closed."""
    with serving(service, tools, lambda stop: None) as url:
        os.environ[VARIABLE] = url
        try:
            yield
        finally:
            if os.environ.get(VARIABLE) == url:  # or another copy of the agent has started since
                del os.environ[VARIABLE]
