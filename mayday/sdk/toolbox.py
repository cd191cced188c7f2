"""A world's declared tools, and those of its MCP server and HTTP service: described, and called."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mayday.core.calls import Call, Reply, Row
from mayday.core.endpoints import KEY
from mayday.core.errors import InputError, WorldError, unknown
from mayday.core.tools import Tool
from mayday.sdk.declared import VOUCHED, Declared, DeclaredTool
from mayday.sdk.describing import described
from mayday.sdk.hints import Vocabulary
from mayday.sdk.http import ServiceSandbox
from mayday.tools.callers import Door, for_task
from mayday.tools.failures import of_exception
from mayday.tools.http.tool import HttpTool
from mayday.tools.intercepting import Interceptor
from mayday.tools.real import RealTool
from mayday.tools.servers import McpConnection, ServedTool, Unreachable, connected

MAX_VOUCHED_SECONDS = 10**9


class Toolbox:
    def __init__(self, declared: Declared, words: Vocabulary) -> None:
        self._declared = declared
        self.real = declared._real_tools()
        """Those that run in this process."""
        self.tools: dict[str, Tool] = {}
        self._interceptor = Interceptor(self.real.values())
        self._said = {one.name: one for one in declared._tools}
        self._required_keys: dict[str, str] = {}
        if (declared.openapi or declared.headers) and not declared.http:
            raise InputError("`openapi` and `headers` need `http`, the address of the service")
        self.sandbox = ServiceSandbox(declared, self.tools) if declared.http else None
        self._endpoints = self.sandbox.tools() if self.sandbox else {}
        for name, endpoint in self._endpoints.items():
            said = self._said.get(name) or DeclaredTool(
                name=name, function=None, writes=not endpoint.reads, marks=endpoint.logs_in
            )
            if said.function:
                raise InputError(f"more than one tool is called {name!r}; rename one")
            keyed = said.writes and endpoint.endpoint.key_header
            self._said[name] = replace(said, idempotency=KEY) if keyed else said
        served: dict[str, ServedTool] = {}
        if declared.mcp:
            with connected(declared.mcp, quiet=True) as server:
                for name, tool in server.tools().items():
                    self._said.setdefault(
                        name, DeclaredTool(name=name, function=None, writes=not tool.reads)
                    )
                served = self._served(server)
        usual = _vouched(declared)
        for name, one in self._said.items():
            try:
                if not (
                    real := self.real.get(name) or self._endpoints.get(name) or served.get(name)
                ):
                    raise InputError(unknown("tool of the MCP server", name, served))
                made = self._described(one, real, words)
                self.tools[name] = replace(made, **usual | _vouched(one))
            except InputError as error:
                raise InputError(f"the tool {name}: {error}") from None
        if not any(tool.effect == "write" for tool in self.tools.values()):
            raise InputError("it has no tool that writes; declare one with @world.write")

    def _described(self, one: DeclaredTool, real: RealTool, words: Vocabulary) -> Tool:
        if real.unclear:
            raise InputError(real.unclear)
        if one.idempotency and _is_required(real.takes, one.idempotency):
            self._required_keys[one.name] = one.idempotency
        made = described(one, real.description, real.takes, real.gives, words)
        return replace(made, http=real.endpoint) if isinstance(real, HttpTool) else made

    def _served(self, server: McpConnection) -> dict[str, ServedTool]:
        served = {}
        for listed in (one for one in server.listed if one.name in self._said):
            said = self._said[listed.name]
            served[said.name] = ServedTool(server, listed, self._declared._calling(said))
            served[said.name].reads = not said.writes
        return served

    @contextmanager
    def intercepting(self, tools: Door, context: Row) -> Iterator[None]:
        with self._interceptor.around(tools, context, everywhere=True, detached=True) as agent:
            yield
        if agent.problem:
            raise WorldError(agent.problem)

    @contextmanager
    def serve(self) -> Iterator[Callable[[Call], Reply]]:
        with ExitStack() as held:
            tools, made_up = {**self._endpoints, **self.real}, 0
            if self.sandbox:
                held.callback(self.sandbox.end_run)
            if target := self._declared.mcp:
                tools = {**self._served(held.enter_context(connected(target, quiet=True))), **tools}

            def execute(call: Call) -> Reply:
                nonlocal made_up
                if (key := self._required_keys.get(call.tool)) and not call.at(key):
                    # A fault took the key away. One that was never used has the same effect.
                    made_up += 1
                    call = call.with_value(key, f"00000000-0000-4000-8000-{made_up:012}")
                tool, present = tools[call.tool], self._declared._present
                if tool.injected and present:
                    with for_task(present.task.context):
                        return _reply(tool, call.args)
                reply = _reply(tool, call.args)
                if self.sandbox and isinstance(tool, HttpTool):
                    self.sandbox.require_credentials(tool, call, reply)
                return reply

            yield execute


def _reply(tool: RealTool, args: Row) -> Reply:
    """What the lab cannot understand stops the command, since no verdict on it would hold."""
    try:
        outcome = tool.call(args)
    except SystemExit as stop:  # as if the server behind the tool had died
        return Reply(error=of_exception(stop, {}))
    if isinstance(outcome.raised, Unreachable):
        raise WorldError(outcome.raised.message)
    if outcome.odd:
        raise WorldError(
            f"the reply of the tool {tool.name} is not JSON: {outcome.odd}. "
            "Return dicts, lists, text, numbers, dataclasses or objects with fields"
        )
    return outcome.reply


def _is_required(schema: Row, path: str) -> bool:
    if path in schema.get("required", ()):
        return True
    first, _, rest = path.partition(".")
    return bool(rest) and _is_required(schema.get("properties", {}).get(first, {}), rest)


def _vouched(said: Declared | DeclaredTool) -> Row:
    given = {name: value for name in VOUCHED if (value := getattr(said, name)) is not None}
    for name, seconds in given.items():
        if type(seconds) not in (int, float) or not 0 <= seconds <= MAX_VOUCHED_SECONDS:
            raise InputError(f"{name}: give seconds, from 0 to {MAX_VOUCHED_SECONDS:,}")
    return given
