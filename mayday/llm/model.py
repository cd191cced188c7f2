"""A model to ask: each attempt is reserved, bounded in number, and retried with back-off."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait

from msgspec import ValidationError, json
from msgspec.structs import replace

from mayday.core.calls import Json, Row, listed
from mayday.core.errors import InputError, Paused
from mayday.core.spend import Spend
from mayday.llm.dialects import DIALECTS
from mayday.llm.meter import Meter
from mayday.llm.names import ModelName
from mayday.llm.prices import Pricing, listed_price
from mayday.llm.providers import Provider
from mayday.llm.trouble import Outage, OverBudget, Rejected

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
OUTAGES_IN_A_ROW = 4
"""After this many calls have each used up their attempts, the provider counts as down."""
DEFAULT_MAX_TOKENS = 8192
DEFAULT_CONCURRENCY = 4
HIDDEN_TOKENS = 1024
"""Room for what a provider adds to a request, such as its own words on tool use."""
_LIMITS = ("max_tokens", "max_completion_tokens")
_CACHED = {"cache_control": {"type": "ephemeral"}}
_UNBOUNDED = {"image", "image_url", "document", "file", "input_audio", "container_upload"}
_SURCHARGED = ("mcp_servers", "web_search_options", "speed", "service_tier", "inference_geo")


class Model:
    def __init__(
        self,
        name: ModelName,
        meter: Meter,
        price: Pricing | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        concurrency: int = DEFAULT_CONCURRENCY,
    ) -> None:
        self.name, self.meter, self.max_tokens = name, meter, max_tokens
        self.dialect = DIALECTS[name.api]
        self._provider = Provider(name)
        self._price = price or listed_price(name)
        if meter.budget.usd is not None and self._price is None:
            raise InputError(
                f"the price of {name} is unknown, so --budget-usd could not be kept; "
                "pass --price IN,OUT in dollars for a million tokens, or use --budget-tokens"
            )
        self._lanes = threading.BoundedSemaphore(concurrency)
        self._closed = threading.Event()
        self._stop: InputError | Paused | None = None
        self._outages = 0

    def priced(self, used: Spend) -> Spend:
        return replace(used, usd=self._price(used) if self._price else None)

    def ask(self, body: Row, cache: bool = False) -> tuple[Row, Spend]:
        """Raises `Outage`, `Rejected`, `Paused` or `InputError`. `cache` marks the prompt."""
        body = {key: value for key, value in body.items() if key != "model"}
        if not any(body.get(limit) for limit in _LIMITS) or self.name.api == "anthropic":
            body[self.dialect.limit] = body.get(self.dialect.limit) or self.max_tokens
        if cache and self.name.api == "anthropic":
            body = _marked(body)
        worst = self._worst(body)
        with self._lanes:
            try:
                return self._retried(body, worst)
            except (InputError, Paused) as error:
                if not isinstance(error, OverBudget):
                    self._stop = error
                raise

    def close(self) -> None:
        """Also gives up the calls that are under way."""
        self._closed.set()
        self._provider.close()

    def _retried(self, body: Row, worst: Spend) -> tuple[Row, Spend]:
        attempt = 0
        while True:
            if self._stop:
                raise self._stop
            try:
                answer = self._attempt(body, worst)
            except Outage as outage:
                if (attempt := attempt + 1) == ATTEMPTS:
                    self._outages += 1
                    if self._outages >= OUTAGES_IN_A_ROW:
                        raise Paused(f"the provider is down; {outage}") from None
                    raise
                backoff = FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
                self._closed.wait(max(backoff, outage.wait or 0))
            else:
                self._outages = 0
                return answer

    def _attempt(self, body: Row, worst: Spend) -> tuple[Row, Spend]:
        if self._closed.is_set():
            raise InterruptedError("the model was closed")
        with self.meter.reserved(worst) as bill:
            began = time.monotonic()
            try:
                reply = self._interruptibly(lambda: self._provider.send(body))
            except (Outage, Rejected, Paused, InputError) as error:
                if not (isinstance(error, Outage) and error.billable):
                    bill.spend = Spend()
                raise
            used = self.dialect.usage(reply)
            latency_ms = round((time.monotonic() - began) * 1000)
            bill.spend = replace(
                self.priced(used) if used else worst, calls=1, latency_ms=latency_ms
            )
            try:
                self.dialect.turn(reply)
            except ValidationError as error:
                raise Outage(f"{self.name} answered with something malformed: {error}") from None
            return reply, bill.spend

    def _interruptibly(self, send: Callable[[], Row]) -> Row:
        """A socket that waits cannot be woken, so it waits in a thread that can be left behind."""
        sent: Future[Row] = Future()

        def work() -> None:
            try:
                sent.set_result(send())
            except BaseException as error:
                sent.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        while wait([sent], 0.1).not_done:
            if self._closed.is_set():
                raise InterruptedError("the model was closed")
        return sent.result()

    def _worst(self, body: Row) -> Spend:
        """No token is shorter than a byte, and the output has its limit."""
        limits, copies = [body[n] for n in _LIMITS if body.get(n)], body.get("n") or 1
        if not all(isinstance(count, int) and 0 < count < 2**31 for count in (*limits, copies)):
            raise Rejected("the limit on output tokens, and n, must be whole numbers above 0")
        if self.meter.budget and (what := next(_unbounded(body), None)):
            raise InputError(f"the cost of a request with {what} has no bound, so no budget holds")
        size, output = len(json.encode(body)) + HIDDEN_TOKENS, max(limits) * copies
        plain = Spend(input_tokens=size, output_tokens=output, unconfirmed=1)
        cases = (self.priced(plain), self.priced(replace(plain, cache_write_tokens=size)))
        return replace(plain, usd=max(cases, key=lambda case: case.usd or 0).usd)


def _marked(body: Row) -> Row:
    """Cache up to the end of the system prompt, for all runs, and of the last turn, for this."""
    *earlier, last = body["messages"]
    content = last["content"]
    *blocks, end = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if last["role"] == "user":
        last = {**last, "content": [*blocks, {**end, **_CACHED}]}
    system = [{"type": "text", "text": body["system"], **_CACHED}]
    return {**body, "system": system, "messages": [*earlier, last]}


def _unbounded(body: Row) -> Iterator[str]:
    """What a request holds that is billed by more than its length, or above the listed price."""
    usual = (None, "auto", "default", "standard", "standard_only", "global")
    yield from (name for name in _SURCHARGED if body.get(name) not in usual)
    for tool in listed(body.get("tools")):
        if isinstance(tool, dict) and tool.get("type") not in (None, "custom", "function"):
            yield "a tool that the provider runs"
    yield from _media([body.get("system"), body.get("tools"), body, *body["messages"]])


def _media(value: Json) -> Iterator[str]:
    for part in listed(value):
        if isinstance(part, list):
            yield from _media(part)
        elif isinstance(part, dict):
            if str(part.get("type")) in _UNBOUNDED:
                yield f"a part of type {part['type']}"
            if isinstance(mark := part.get("cache_control"), dict) and mark.get("ttl") == "1h":
                yield "an hour's caching"
            yield from _media(part.get("content"))
