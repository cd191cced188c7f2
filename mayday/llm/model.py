"""A model to ask: each attempt is reserved, bounded in number, and retried with back-off."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

from msgspec import ValidationError
from msgspec.structs import replace

from mayday.core.calls import Row
from mayday.core.errors import InputError, Paused
from mayday.core.spend import Spend
from mayday.llm.bounds import Stored, most_tokens, surcharged, unbounded
from mayday.llm.dialects import COUNT, dialect_of, turn_of
from mayday.llm.meter import Meter
from mayday.llm.names import ModelName
from mayday.llm.prices import Pricing, listed_price
from mayday.llm.providers import Provider
from mayday.llm.settings import with_settings
from mayday.llm.tool_names import renamed, wire_names
from mayday.llm.trouble import Outage, OverBudget, RequestRejected, Throttled

ATTEMPTS = 5
THROTTLED_ATTEMPTS = 25
"""Their waits come to ten minutes at least. A limit that outlasts them is a spent quota."""
FIRST_WAIT_SECONDS = 1.0
MOST_DOUBLINGS = 6
OUTAGES_IN_A_ROW = 4
"""After this many calls have each used up their attempts, the provider counts as down."""
DEFAULT_MAX_TOKENS = 8192
DEFAULT_CONCURRENCY = 4
_CACHED = {"cache_control": {"type": "ephemeral"}}


class Model:
    def __init__(
        self,
        name: ModelName,
        meter: Meter,
        price: Pricing | None = None,
        max_tokens: int = DEFAULT_MAX_TOKENS,
        concurrency: int = DEFAULT_CONCURRENCY,
        settings: Row | None = None,
    ) -> None:
        self.name, self.meter, self.max_tokens = name, meter, max_tokens
        self.dialect = dialect_of(name)
        self._settings = settings or {}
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

    def ask(
        self, body: Row, cache: bool = False, stored: Stored | None = None
    ) -> tuple[Row, Spend]:
        """Raises `Outage`, `RequestRejected`, `Paused` or `InputError`.

        `cache` marks the prompt.
        """
        dialect = dialect_of(self.name, body)
        names = wire_names(dialect, body)
        body = renamed(dialect, {k: v for k, v in body.items() if k != "model"}, names)
        worst = Spend()  # counting is free
        if not body.get(COUNT):
            body = with_settings(body, self._settings, dialect)
            if not any(body.get(limit) for limit in dialect.limits):
                body[dialect.limits[0]] = self.max_tokens
            if cache and self.name.api == "anthropic":
                body = _marked(body)
            worst = self._worst(body, stored or {})
        reply, spend = self._in_a_lane(body, worst)
        return renamed(dialect, reply, {wire: own for own, wire in names.items()}), spend

    def close(self) -> None:
        """Also gives up the calls that are under way."""
        self._closed.set()
        self._provider.close()

    def _in_a_lane(self, body: Row, worst: Spend) -> tuple[Row, Spend]:
        with self._lanes:
            try:
                return self._retried(body, worst)
            except (InputError, Paused) as error:
                if not isinstance(error, OverBudget):
                    self._stop = error
                raise

    def _retried(self, body: Row, worst: Spend) -> tuple[Row, Spend]:
        attempt = throttled = 0
        while True:
            if self._stop:
                raise self._stop
            try:
                answer = self._attempt(body, worst)
            except Throttled as limit:
                if (throttled := throttled + 1) == THROTTLED_ATTEMPTS:
                    raise Paused(f"the rate limit has not lifted; {limit}") from None
                self._back_off(throttled, limit)
            except Outage as outage:
                if (attempt := attempt + 1) == ATTEMPTS:
                    self._outages += 1
                    if self._outages >= OUTAGES_IN_A_ROW:
                        raise Paused(f"the provider is down; {outage}") from None
                    raise
                self._back_off(attempt, outage)
            else:
                self._outages = 0
                return answer

    def _back_off(self, attempts: int, outage: Outage) -> None:
        longest = FIRST_WAIT_SECONDS * 2 ** min(attempts - 1, MOST_DOUBLINGS)
        self._closed.wait(max(longest * random.uniform(0.5, 1), outage.wait or 0))

    def _attempt(self, body: Row, worst: Spend) -> tuple[Row, Spend]:
        if self._closed.is_set():
            raise InterruptedError("the model was closed")
        with self.meter.reserved(worst) as bill:
            began = time.monotonic()
            try:
                reply = self._interruptibly(lambda: self._provider.send(body))
            except (Outage, RequestRejected, Paused, InputError) as error:
                if not (isinstance(error, Outage) and error.billable):
                    bill.spend = Spend()
                raise
            latency_ms = round((time.monotonic() - began) * 1000)
            if body.get(COUNT):
                bill.spend = Spend(calls=1, latency_ms=latency_ms)
                return self._counted(reply), bill.spend
            bill.spend = replace(self._charged(body, reply, worst), calls=1, latency_ms=latency_ms)
            if self.meter.budget and bill.spend.tokens > worst.tokens:
                self._stop = Paused(
                    f"{self.name} used {bill.spend.tokens:,} tokens on a request that allowed "
                    f"{worst.tokens:,}, so no budget can be kept on this server"
                )
            try:
                dialect_of(self.name, body).turn(reply)
            except ValidationError as error:
                raise Outage(f"{self.name} answered with something malformed: {error}") from None
            return reply, bill.spend

    def _counted(self, reply: Row) -> Row:
        count = reply.get("input_tokens", reply.get("inputTokens"))  # as Bedrock spells it
        if not isinstance(count, int):
            raise Outage(f"{self.name} answered with no count of tokens")
        return {**reply, "input_tokens": count}

    def _charged(self, body: Row, reply: Row, worst: Spend) -> Spend:
        """No request is empty, so a count of zero is no count. Nor is it one for what was said."""
        used = dialect_of(self.name, body).usage(reply) or Spend()
        if used.input_tokens and (used.output_tokens or self._is_silent(reply)):
            charged = self.priced(used)
        else:
            given = max(used.input_tokens, worst.input_tokens)
            output = max(used.output_tokens, worst.output_tokens)
            charged = self._at_dearest(replace(worst, input_tokens=given, output_tokens=output))
        return replace(charged, usd=None) if any(surcharged(body)) else charged

    def _is_silent(self, reply: Row) -> bool:
        try:
            turn = turn_of(self.name, reply)
        except ValidationError:
            return False
        return not (turn.text or turn.choices or turn.stop == "cut")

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

    def _worst(self, body: Row, stored: Stored) -> Spend:
        if self.meter.budget and (what := next(unbounded(body, stored), None)):
            raise InputError(f"the cost of a request with {what} has no bound, so no budget holds")
        return self._at_dearest(most_tokens(body, dialect_of(self.name, body).limits, stored))

    def _at_dearest(self, plain: Spend) -> Spend:
        cases = (plain, replace(plain, cache_write_tokens=plain.input_tokens))
        return replace(plain, usd=max(map(self._price, cases)) if self._price else None)


def _marked(body: Row) -> Row:
    """Cache up to the end of the system prompt, for all runs, and of the last turn, for this."""
    *earlier, last = body["messages"]
    content = last["content"]
    *blocks, end = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if last["role"] == "user":
        last = {**last, "content": [*blocks, {**end, **_CACHED}]}
    system = [{"type": "text", "text": body["system"], **_CACHED}]
    return {**body, "system": system, "messages": [*earlier, last]}
