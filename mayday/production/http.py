"""A version's guards in front of an HTTP service, for clients that know nothing of them."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Call, Reply
from mayday.core.errors import InputError, ToolError
from mayday.core.offer import offers
from mayday.core.seeds import content_hash
from mayday.interventions.answers import mark_of
from mayday.interventions.intents import MOST_IN_MEMORY, UNSETTLED, LedgerError
from mayday.interventions.manifest import ToolManifest
from mayday.interventions.sameness import facts
from mayday.production.ledger import SharedLedger
from mayday.production.named import HEADER, MAX_OPEN, Named, Open, named_in, opened
from mayday.production.protect import Protected
from mayday.tools.http.front import Front
from mayday.tools.http.messages import KEY_HEADERS
from mayday.tools.http.routes import Routes
from mayday.tools.http.service import Service
from mayday.tools.http.tool import Client, Described, HttpExchange, HttpTool

_IN_HAND: ContextVar[HttpExchange | None] = ContextVar("exchange", default=None)
_UNNAMED = "http-"
"""The id of a write's operation is this, a hash of what it asks, and a part of its own."""


def tools_at(service: Service, manifest: ToolManifest, token: str = "") -> dict[str, HttpTool]:
    headers = {"authorization": f"Bearer {token}"} if token else {}
    client = Client(service, headers, lambda call: _IN_HAND.get())
    tools = {
        name: HttpTool(name, Described(tool.http, offers([tool], ())[0].schema, {}), client)
        for name, tool in manifest.tools.items()
        if tool.http
    }
    if not tools:
        raise InputError("--http needs a version that was learned on a World(http=…)")
    return tools


def left_in_doubt(ledger: str | None) -> list[str]:
    """The operations whose clients may yet try again. Ask before the sweep has settled them."""
    if ledger is None:
        return []
    with closing(SharedLedger(ledger)) as kept:
        return [intent.operation for intent in kept.find("unsettled", UNSETTLED)]


@dataclass
class _Unheard:
    """A write whose client has not been told how it ended."""

    operation: str
    since: float


class HttpProxy:
    def __init__(
        self,
        protected: Protected,
        service: Service,
        usual: Named | None,
        idle: float,
        doubted: Iterable[str] = (),
    ) -> None:
        self._protected, self._service, self._usual, self._idle = protected, service, usual, idle
        self._deployment = protected._deployment
        self._plans = protected.operation("plans")._setting.chain.shared.plans
        self._open: dict[str, Open] = {}
        self._latest: dict[str, HttpExchange] = {}
        """By open operation. Its guards make their last calls with these credentials."""
        self._unheard = {_asks(id_): _Unheard(id_, time.monotonic()) for id_ in doubted}
        self._doubted: dict[str, Open] = {}
        self._merged: dict[str, str] = {}
        """From the operation of a retry's new key to that of the write which it retried."""
        self._lock = threading.Lock()

    def front(self, port: int = 0) -> Front:
        routes = Routes(self._deployment.manifest.tools.values())
        return Front(routes, self._service, self._answer, port)

    def serve(self, port: int, announce: Callable[[str], None]) -> None:
        """Until it is interrupted. Whatever is open then is aborted."""
        try:
            with suppress(KeyboardInterrupt), self.front(port) as front:
                announce(front.url)
                while True:
                    time.sleep(min(self._idle / 4, 10))
                    self.sweep(time.monotonic() - self._idle)
        finally:
            self.sweep(time.monotonic())

    def sweep(self, since: float) -> None:
        """End the operations that have had no call since then."""
        with self._lock:
            idle = [n for n, one in self._open.items() if not one.calls and one.last_used <= since]
            ending = [(self._open.pop(name).operation, self._latest.pop(name)) for name in idle]
            self._unheard = {n: one for n, one in self._unheard.items() if one.since > since}
            self._doubted = {n: one for n, one in self._doubted.items() if one.last_used > since}
        for operation, exchange in ending:
            with _holding(HttpExchange(exchange.request, Call(""))):
                operation.__exit__(TimeoutError)

    def _answer(self, exchange: HttpExchange) -> Reply:
        try:
            named = named_in(exchange.request.headers.pop(HEADER.lower(), None)) or self._usual
            with _holding(exchange):
                return self._in(named, exchange) if named else self._alone(exchange)
        except InputError as error:
            return Reply.failed("invalid", str(error))
        except ToolError as error:
            return Reply.failed(error.code, error.message, error.retry_after)
        except LedgerError as error:
            return Reply.failed("refused", f"the ledger cannot be used: {error}")

    def _in(self, named: Named, exchange: HttpExchange) -> Reply:
        with self._lock:
            held = opened(named, self._open, self._protected)
            held.calls += 1
            self._latest[named.id] = exchange
        try:
            return held.operation._answer_remote(exchange.call, exchange.is_abandoned)
        finally:
            with self._lock:
                held.calls, held.last_used = held.calls - 1, time.monotonic()

    def _alone(self, exchange: HttpExchange) -> Reply:
        """A key names its operation. Else equal writes share one while the first is in doubt."""
        call, headers = exchange.call, exchange.request.headers
        plan = self._plans.get(call.tool)
        if plan is None or plan.tool.problem(call.args):
            return self._once(f"{_UNNAMED}{uuid.uuid4().hex}", call)
        given = (value for name, value in headers.items() if KEY_HEADERS.fullmatch(name))
        key = call.at(plan.tool.idempotency) or next(given, None)
        # Prose is left out of `facts`, and two messages that differ in it are not one request.
        whole = call.without(plan.tool.idempotency, plan.tool.precondition).args
        asks = _UNNAMED + content_hash(call.tool, facts(plan, call) if key else whole)[:24]
        own = f"{asks}-{content_hash(key)[:24] if key else uuid.uuid4().hex}"
        # A new key says that this is new work, unless the lab has seen that to be untrue.
        if key and not (plan.traits.ignores_key or (plan.key and plan.key.overrule)):
            return self._once(own, call)
        waiting = self._waiting(asks, own, bool(key))
        reply = self._once(waiting.operation, call)
        is_open = reply.code in (*OUTCOME_UNKNOWN, *TURNED_AWAY, "refused")
        with self._lock:
            waiting.since = time.monotonic()
            if is_open or mark_of(reply)[0] == "unknown" or exchange.is_abandoned():
                self._unheard.setdefault(asks, waiting)
            elif self._unheard.get(asks) is waiting:
                del self._unheard[asks]
        return reply

    def _waiting(self, asks: str, own: str, keyed: bool) -> _Unheard:
        ledger = self._deployment.given.ledger
        with self._lock:
            first = self._merged.get(own, own)
        if keyed and ledger.find("operation", first):
            with self._lock:
                known = self._unheard.get(asks)
            return known if known and known.operation == first else _Unheard(first, 0)
        stored = (one.operation for one in ledger.find("unsettled", UNSETTLED))
        earlier = next((id_ for id_ in stored if _asks(id_) == asks), own)
        with self._lock:
            waiting = self._unheard.setdefault(asks, _Unheard(earlier, time.monotonic()))
            if keyed and waiting.operation != own:
                self._merged[own] = waiting.operation
                if len(self._merged) > MOST_IN_MEMORY:
                    del self._merged[next(iter(self._merged))]
        return waiting

    def _once(self, operation: str, call: Call) -> Reply:
        """One that is left in doubt is kept, or its guards would take the retry for a restart."""
        with self._lock:
            kept = self._doubted.pop(operation, None)
        tools = kept.operation if kept else self._protected.operation(operation)
        reply = tools._answer_remote(call, bool)
        if reply.code in OUTCOME_UNKNOWN and call.tool in self._plans:
            with self._lock:
                if len(self._doubted) < MAX_OPEN:
                    self._doubted[operation] = Open(tools, time.monotonic())
        return reply


def _asks(operation: str) -> str:
    return operation.rpartition("-")[0]


@contextmanager
def _holding(exchange: HttpExchange) -> Iterator[None]:
    before = _IN_HAND.set(exchange)
    try:
        yield
    finally:
        _IN_HAND.reset(before)
