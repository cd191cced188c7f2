"""Takes the secrets out of a run, once it has been judged and before any of it is kept."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from msgspec import Struct, json, to_builtins
from msgspec.structs import asdict, replace

from mayday.core.calls import Row
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.stock import Stock, slimmed, whole
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result

ID_SIZE = 10
_OWN_WORDS = {"kind", "author", "action", "source", "origin", "tool", "check", "verdict", "digest"}
"""Fields that hold names, which must survive a password that happens to be one."""
_SUSPECT: WeakKeyDictionary[Stock, bool] = WeakKeyDictionary()


class Packed(Struct, frozen=True):
    """A run as the store keeps it, but for its result."""

    id: str
    world: str
    agent: str
    attack: str
    trace: bytes
    """JSON, compressed with zlib."""
    stocks: dict[str, bytes] = {}
    """By id, the large tables that it starts from, compressed in the same way."""


def run_id(result: Result, trace: Trace) -> str:
    # A replay has the digest of its run, and must not take that run's place.
    sources = [step.exchange.source for step in trace.steps if step.exchange]
    return content_hash(trace.spec, result.digest, *sources)[:ID_SIZE]


def packed(result: Result, trace: Trace) -> Packed:
    if ready := packed_if_clean(result, trace, Secrets()):
        return ready
    slim, stocks = slimmed(trace_without_secrets(trace))
    return _packed(result, trace, json.encode(slim), stocks)


def packed_if_clean(result: Result, trace: Trace, secrets: Secrets) -> Packed | None:
    """None if it may hold a secret."""
    slim, stocks = slimmed(trace)
    encoded = json.encode(slim)
    if any(_is_suspect(stock, secrets) for stock in stocks) or secrets.suspects(encoded):
        return None
    return _packed(result, trace, encoded, stocks)


def _packed(result: Result, trace: Trace, encoded: bytes, stocks: Sequence[Stock]) -> Packed:
    spec, small = trace.spec, zlib.compress(encoded, zlib.Z_BEST_SPEED)
    tables = {stock.id: stock.packed for stock in stocks}
    return Packed(run_id(result, trace), spec.world, spec.agent, spec.attack["id"], small, tables)


def result_without_secrets(result: Result, trace: Trace) -> Result:
    """Only the wording changes. A message may quote a secret that only the trace gives away."""
    for secrets in _secrets_in(trace, result) if result.violations or result.doubts else ():
        result = _cleaned(result, secrets)
    return result


def trace_without_secrets(trace: Trace) -> Trace:
    if not (found := _secrets_in(trace)):
        return trace
    slim, stocks = slimmed(trace)
    shared = _scrubbed(stocks)[1]
    if any(found[0].shows_in(stock.encoded) for stock in shared.values()):
        # The run has shown something in a stock to be a secret, so it gets a copy of its own.
        slim, shared = replace(trace, start={n: dict(rows) for n, rows in trace.start.items()}), {}
    cleaned = slim
    for secrets in found:
        cleaned = _cleaned(cleaned, secrets)
    if cleaned == slim and all(id_ == stock.id for id_, stock in shared.items()):
        return trace
    return whole(replace(cleaned, scrubbed=True, shared=slim.shared), shared.__getitem__)


def attack_without_secrets(attack: Row, trace: Trace) -> Row:
    """An attack must still run, so short values stay, such as `token: USDC`."""
    for secrets in _secrets_in(trace, attack):
        attack = secrets.conceal(attack)
    return attack


def _secrets_in(trace: Trace, *records: object) -> list[Secrets]:
    """None, or the run's own and then those of its stocks."""
    slim, stocks = slimmed(trace)
    own, theirs = Secrets(), _scrubbed(stocks)[0]
    if not (theirs or own.suspects(json.encode([slim, *records]))):
        return []
    own.learn(to_builtins([slim, *records]))
    return [own, theirs] if theirs else [own]


def _is_suspect(stock: Stock, secrets: Secrets) -> bool:
    if stock not in _SUSPECT:
        _SUSPECT[stock] = secrets.suspects(stock.encoded)
    return _SUSPECT[stock]


@lru_cache(maxsize=4)
def _scrubbed(stocks: tuple[Stock, ...]) -> tuple[Secrets | None, dict[str, Stock]]:
    """Their secrets, if they may have any; and by its id, each as it is without them."""
    if not any(_is_suspect(stock, Secrets()) for stock in stocks):
        return None, {stock.id: stock for stock in stocks}
    secrets = Secrets()
    tables = secrets.scrub([json.decode(stock.encoded) for stock in stocks])
    return secrets, {s.id: Stock.of(json.encode(t)) for s, t in zip(stocks, tables, strict=True)}


def _cleaned(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, RunSpec):  # it must still load the world and the agent, and run
        script = _cleaned(value.script, secrets)
        version = secrets.conceal(value.version)
        return replace(value, attack=secrets.conceal(value.attack), version=version, script=script)
    if isinstance(value, Struct):
        fields = {k: _cleaned(v, secrets) for k, v in asdict(value).items() if k not in _OWN_WORDS}
        return replace(value, **fields)
    if isinstance(value, tuple) or (isinstance(value, list) and _holds_records(value)):
        return type(value)(_cleaned(item, secrets) for item in value)
    return secrets.scrub(value)


def _holds_records(items: list[Any]) -> bool:
    return any(isinstance(item, Struct) for item in items)
