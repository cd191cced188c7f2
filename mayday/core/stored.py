"""Takes the secrets out of a run, once it has been judged and before any of it is kept."""

import zlib
from typing import Any

from msgspec import Struct, json, to_builtins
from msgspec.structs import asdict, replace

from mayday.core.calls import Row
from mayday.core.secrets import Secrets
from mayday.core.seeds import content_hash
from mayday.core.trace import RunSpec, Trace
from mayday.core.verdict import Result

ID_SIZE = 10
_OWN_WORDS = {"kind", "author", "action", "source", "origin", "tool", "check", "verdict", "digest"}
"""Fields that hold names, which must survive a password that happens to be one."""


class Packed(Struct, frozen=True):
    """A run as the store keeps it, but for its result."""

    id: str
    world: str
    agent: str
    attack: str
    trace: bytes
    """JSON, compressed with zlib."""


def run_id(result: Result, trace: Trace) -> str:
    # A replay has the digest of its run, and must not take that run's place.
    sources = [step.exchange.source for step in trace.steps if step.exchange]
    return content_hash(trace.spec, result.digest, *sources)[:ID_SIZE]


def packed(result: Result, trace: Trace) -> Packed:
    return packed_if_clean(result, trace, Secrets()) or _packed(
        result, trace, json.encode(trace_without_secrets(trace))
    )


def packed_if_clean(result: Result, trace: Trace, secrets: Secrets) -> Packed | None:
    """None if it may hold a secret."""
    encoded = json.encode(trace)
    return None if secrets.suspects(encoded) else _packed(result, trace, encoded)


def _packed(result: Result, trace: Trace, encoded: bytes) -> Packed:
    spec, small = trace.spec, zlib.compress(encoded, zlib.Z_BEST_SPEED)
    return Packed(run_id(result, trace), spec.world, spec.agent, spec.attack["id"], small)


def result_without_secrets(result: Result, trace: Trace) -> Result:
    """Only the wording changes. A message may quote a secret that only the trace gives away."""
    if not (result.violations or result.doubts) or not (secrets := _secrets_in(result, trace)):
        return result
    cleaned: Result = _cleaned(result, secrets)
    return cleaned


def trace_without_secrets(trace: Trace) -> Trace:
    if not (secrets := _secrets_in(trace)):
        return trace
    cleaned: Trace = _cleaned(trace, secrets)
    return trace if cleaned == trace else replace(cleaned, scrubbed=True)


def attack_without_secrets(attack: Row, trace: Trace) -> Row:
    """An attack must still run, so short values stay, such as `token: USDC`."""
    secrets = _secrets_in(attack, trace)
    concealed: Row = secrets.conceal(attack) if secrets else attack
    return concealed


def _secrets_in(*records: object) -> Secrets | None:
    secrets = Secrets()
    if not secrets.suspects(json.encode(records)):
        return None
    secrets.learn(to_builtins(records))
    return secrets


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
