"""One attempt at one request, through a provider's official SDK. Requests and replies are JSON."""

import os
import threading
from email.utils import parsedate_to_datetime
from importlib import import_module
from importlib.util import find_spec
from time import time
from typing import Any

from msgspec import DecodeError, json

from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.secrets import scrub
from mayday.llm.dialects import COUNT
from mayday.llm.names import ModelName
from mayday.llm.trouble import Outage, trouble

TIMEOUT_SECONDS = 600.0
_NO_KEY = "no-key-was-given"
"""For a server of one's own. With no key at all, the SDKs would search the machine for one."""
_EXTRAS = {"openai": ("openai", "openai"), "bedrock": ("botocore", "bedrock")}
_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"),
    "openai": ("OPENAI_API_KEY",),
}


class Provider:
    def __init__(self, name: ModelName) -> None:
        """Refuses what can be seen to be wrong. The SDK is slow to load, so it waits for a call."""
        self.name = name
        self._client: Any = None
        self._lock = threading.Lock()
        module, extra = _EXTRAS.get(name.vendor, ("anthropic", ""))
        if find_spec(module) is None:
            raise InputError(f"{name} needs an extra: pip install 'mayday-recon[{extra}]'")
        keys = _KEYS.get(name.vendor, ())
        self._keyless = bool(keys) and not any(os.environ.get(key) for key in keys)
        if self._keyless and not name.base_url:
            raise InputError(f"{name} needs a key in {keys[0]}, or the --base-url of a server")

    def send(self, body: Row) -> Row:
        """Raises `Outage`, `RequestRejected`, `Paused` or `InputError`."""
        sdk = import_module(self.name.api)
        try:
            content = self._post(body)
        except sdk.APIStatusError as error:
            said = scrub(error.response.text[:2000])
            wait = _retry_after(error.response.headers)
            raise trouble(str(self.name), error.status_code, said, wait) from None
        except sdk.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            sent = cause not in ("ConnectError", "ConnectTimeout", "PoolTimeout")
            raise Outage(f"the connection to {self.name} failed: {cause}", billable=sent) from None
        except Exception as error:  # each SDK and AWS have their own errors for credentials
            said = scrub(f"{type(error).__name__}: {error}")
            raise InputError(f"cannot call {self.name}: {said[:300]}") from None
        try:
            return json.decode(content, type=dict[str, Any])
        except (DecodeError, RecursionError, UnicodeDecodeError):
            raise Outage(f"{self.name} answered with no JSON object", billable=True) from None

    def _post(self, body: Row) -> bytes:
        with self._lock:
            client = self._client = self._client or self._connect()
        rest = {key: value for key, value in body.items() if key not in ("betas", COUNT)}
        given: Row = {"model": self.name.id, "extra_body": rest}
        if self.name.api == "anthropic":
            api = client.messages.with_raw_response
            given["messages"] = rest.pop("messages")
            given["extra_headers"] = (
                {"anthropic-beta": body["betas"]} if body.get("betas") else None
            )
            if body.get(COUNT):
                answer = api.count_tokens(**given)
            else:
                answer = api.create(**given, max_tokens=body["max_tokens"])
        elif body.get(COUNT):
            answer = client.responses.input_tokens.with_raw_response.count(**given)
        elif "messages" in body:
            api = client.chat.completions.with_raw_response
            answer = api.create(**given, messages=rest.pop("messages"))
        else:
            answer = client.responses.with_raw_response.create(**given)
        return bytes(answer.http_response.read())

    def _connect(self) -> Any:
        # The SDKs' own retries are off: each attempt has to pass the meter.
        common: Row = {"base_url": self.name.base_url, "max_retries": 0, "timeout": TIMEOUT_SECONDS}
        key = _NO_KEY if self._keyless else None
        if self.name.vendor == "openai":
            import openai

            return openai.OpenAI(api_key=key, **common)
        import anthropic

        if self.name.vendor == "anthropic":
            return anthropic.Anthropic(api_key=key, open_telemetry=False, **common)
        signed = {} if os.environ.get("AWS_BEARER_TOKEN_BEDROCK") else os.environ
        return anthropic.AnthropicBedrock(
            aws_access_key=signed.get("AWS_ACCESS_KEY_ID"),
            aws_secret_key=signed.get("AWS_SECRET_ACCESS_KEY"),
            aws_session_token=signed.get("AWS_SESSION_TOKEN"),
            aws_region=os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
            open_telemetry=False,
            **common,
        )

    def close(self) -> None:
        if self._client:
            self._client.close()


def _retry_after(headers: Any) -> float | None:
    given = headers.get("retry-after")
    try:
        wait = float(given)
    except (TypeError, ValueError):
        try:
            wait = parsedate_to_datetime(given).timestamp() - time()
        except (TypeError, ValueError):
            return None
    return wait if wait > 0 else 0.0
