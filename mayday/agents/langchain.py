"""Offers a run's tools as LangChain tools, for a user's own graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from mayday.agents.edge import Tools
from mayday.agents.replies import error_value, reply_text
from mayday.core.errors import ToolError


class _Tool(BaseTool):
    # Not a StructuredTool, which keeps arguments called `config` or `callbacks` for itself.
    _tools: Tools = PrivateAttr()

    def _run(self, /, **args: Any) -> str:
        with _errors_for_the_model():
            return reply_text(self._tools.call(self.name, **args))

    async def _arun(self, /, **args: Any) -> str:
        with _errors_for_the_model():
            return reply_text(await self._tools.acall(self.name, **args))


def langchain_tools(tools: Tools) -> list[BaseTool]:
    """The world's tools, then `sleep`, `now` and `finish`. Replies and errors are JSON text."""
    made: list[BaseTool] = []
    for offer in tools.describe():
        tool = _Tool(
            name=offer.name,
            description=offer.description,
            args_schema=offer.schema,
            handle_tool_error=True,
        )
        tool._tools = tools
        made.append(tool)
    return made


@contextmanager
def _errors_for_the_model() -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise ToolException(reply_text(error_value(error))) from None
