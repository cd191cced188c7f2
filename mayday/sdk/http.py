"""A world's HTTP service: its tools, and the front that a program reaches them through."""

import json
import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mayday.core import document
from mayday.core.calls import Call, Reply, Row
from mayday.core.endpoints import KEY
from mayday.core.errors import InputError, WorldError, unknown
from mayday.core.secrets import names_a_secret
from mayday.core.tools import Tool
from mayday.sdk.declared import Declared, DeclaredTool
from mayday.tools.http import openapi, seen
from mayday.tools.http.front import Front
from mayday.tools.http.messages import JSON, METHODS, READING
from mayday.tools.http.routes import PARAMETER, Routes, secrets_in
from mayday.tools.http.service import Service
from mayday.tools.http.tool import Client, Described, HttpExchange, HttpTool
from mayday.tools.real import specification

_ROUTE = re.compile(rf"({'|'.join(METHODS)}) (/[!-~]*)")


class ServiceSandbox:
    def __init__(self, declared: Declared, tools: Mapping[str, Tool]) -> None:
        """`tools` are the world's, which are described later."""
        self._declared, self._tools = declared, tools
        if not isinstance(declared.headers, Mapping) or not all(
            isinstance(text, str) for pair in declared.headers.items() for text in pair
        ):
            raise InputError("headers: give a mapping from their names to text")
        try:
            self._service = Service(declared.http or "")
        except InputError as error:
            raise InputError(f"http: {error}") from None
        self.learns_routes = not declared.openapi
        name = re.sub(r"[^\w-]+", "-", declared.name)
        self._file = declared._folder / f"{name}.routes.json"
        self._in_hand: list[HttpExchange] = []
        self._held_back: list[HttpExchange] = []
        """Writes that a fault may yet deliver, with all their headers."""
        self._latest: HttpExchange | None = None
        """Calls that are played again with no program borrow what the world's headers lack."""
        self._headers = {name.lower(): value for name, value in declared.headers.items()}
        self._programs = 0
        """How many are being served."""
        self._seen: list[HttpExchange] | None = None
        self._lock = threading.Lock()

    def tools(self) -> dict[str, HttpTool]:
        declared = self._declared
        said = {one.name: one for one in declared._tools if one.function is None}
        found = self._documented(said)
        for name, one in said.items():
            if secrets_in(name):
                raise InputError(f"{name.partition('?')[0]}: leave the credential out of its query")
            if "?" in name and one.writes:
                raise InputError(f"{name}: only a read may have a query in its name")
            if name not in found and _ROUTE.fullmatch(name):
                found |= _bare(name)
            elif name not in found and not declared.mcp:
                advice = 'name it by its operationId, or as in "POST /v1/charges"'
                raise InputError(f"{unknown('tool of the service', name, found)} ({advice})")
            if name in found:
                found[name] = _as_declared(found[name], one)
        client = Client(self._service, self._headers, self._exchange)
        return {
            name: HttpTool(
                name, one, client, declared._calling(said[name]) if name in said else None
            )
            for name, one in (found | openapi.others()).items()
        }

    def end_run(self) -> None:
        self._held_back.clear()
        self._service.close()

    def require_credentials(self, tool: HttpTool, call: Call, reply: Reply) -> None:
        """A replay that is turned away does no harm, and would be taken for a safe run."""
        if reply.code != "unauthorized" or self._programs:
            return
        # The key may lack the right to one read, and a stored login has lost its password.
        if self._headers and (tool.reads or any(map(names_a_secret, call.args))):
            return
        raise WorldError(
            f"the service answers 401 to {tool.name}, when MAYDAY calls it with no program. Give "
            "the world credentials of the sandbox that outlast its reset, as headers={…}"
        )

    @contextmanager
    def serving(self, ask: Callable[[Call], Reply]) -> Iterator[str]:
        def answer(exchange: HttpExchange) -> Reply:
            with self._lock:
                self._in_hand.append(exchange)
                lent = replace(exchange.request, headers=exchange.request.headers | self._headers)
                self._latest = HttpExchange(lent, Call(""))
                if self._seen is not None:
                    self._seen.append(exchange)
            try:
                return ask(exchange.call)
            finally:
                with self._lock:
                    self._in_hand.remove(exchange)
                    if not exchange.answers and exchange.request.method not in READING:
                        self._held_back.append(exchange)

        with Front(Routes(self._tools.values()), self._service, answer) as front:
            self._programs += 1
            try:
                yield front.url
            finally:
                self._programs -= 1

    def note_routes(self, work: Callable[[], Collection[str]]) -> Path | None:
        before = (
            openapi.load(self._file) if self._file.exists() else seen.blank(self._declared.name)
        )
        exchanges = self._seen = []
        try:
            ids = work()
        finally:
            self._seen = None
        after = json.loads(json.dumps(before))
        for exchange in sorted(exchanges, key=lambda one: one.request.target):
            endpoint = self._tools[exchange.call.tool].http
            path = exchange.request.target.partition("?")[0]
            seen.note(after, (endpoint and endpoint.path) or seen.template_of(path, ids), exchange)
        if after == before:
            return None
        document.save(self._file, json.dumps(after, indent=2) + "\n")
        return self._file

    def _documented(self, named: Collection[str]) -> dict[str, Described]:
        given, name = self._declared.openapi, "openapi"
        if not isinstance(given, Mapping):
            if str(given).startswith(("http://", "https://")):
                raise InputError(
                    "openapi: nothing is fetched; save the document, and give its path"
                )
            beside = self._declared._folder / given if given else self._file
            if not (given or beside.exists()):
                return {}
            path = Path(given) if given and not beside.exists() else beside
            given, name = openapi.load(path), str(path)
        try:
            return openapi.endpoints(given, self._service.base, named)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _exchange(self, call: Call) -> HttpExchange | None:
        """The gateway makes calls on its own thread, with the server's ids for their aliases."""

        def distance(one: HttpExchange) -> tuple[bool, ...]:
            differs, is_past = one.call.without(KEY) != call.without(KEY), one in self._held_back
            return one.call.tool != call.tool, differs, differs and is_past, bool(one.answers)

        with self._lock:
            late = [
                one for one in self._held_back if one.call.tool == call.tool and not one.answers
            ]
            return min([*self._in_hand, *late], key=distance, default=self._latest)


def _bare(name: str) -> dict[str, Described]:
    method, path = name.split(" ")
    body: Row = {} if method in (*READING, "DELETE") else {"requestBody": {"content": {JSON: {}}}}
    return openapi.endpoints({"openapi": "3.1.0", "paths": {path: {method.lower(): body}}}, "")


def _as_declared(found: Described, said: DeclaredTool) -> Described:
    """`schema` and `ids` may name arguments that no document does, and `idempotency` a header."""
    endpoint, takes = found.endpoint, found.takes
    given: Row = specification(said.schema)["parameters"] if said.schema else {}
    fields: Row = {name: {} for name in said.ids if "." not in name and not found.gives}
    fields = {**fields, **takes["properties"], **given.get("properties", {})}
    new = [n for n in fields if n not in (*takes["properties"], *PARAMETER.findall(endpoint.path))]
    if not endpoint.body:
        endpoint = replace(endpoint, query=(*endpoint.query, *new))
    if said.idempotency and said.idempotency.partition(".")[0] not in fields:
        header = "idempotency-key" if said.idempotency == KEY else said.idempotency.lower()
        endpoint, fields = replace(endpoint, key_header=header), fields | {KEY: {"type": "string"}}
    required = list(dict.fromkeys([*takes["required"], *given.get("required", ())]))
    takes = {**takes, "properties": fields, "required": required}
    return found._replace(endpoint=endpoint, takes=takes)
