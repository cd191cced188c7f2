"""Reads a tool's failure, whatever its form, as one of MAYDAY's error codes.

The code says whether a write may have been saved. Only a status code, the user's word or the
plain wording of a rejection says that it was not; everything else is in doubt.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from msgspec import json
from msgspec.structs import replace

from mayday.core import paths
from mayday.core.calls import OUTCOME_UNKNOWN, TURNED_AWAY, Failure, Json, Row
from mayday.core.errors import InputError, ToolError

Errors = Mapping[type[Exception], str | Callable[[Any], ToolError]]

CODES = (*OUTCOME_UNKNOWN, *TURNED_AWAY, "invalid", "not_found", "conflict", "refused")
MAX_MESSAGE = 500
STATUSES = {
    **dict.fromkeys((400, 402, 405, 411, 413, 414, 415, 422, 428), "invalid"),
    **dict.fromkeys((404, 410), "not_found"),
    **dict.fromkeys((409, 412), "conflict"),
    **dict.fromkeys((504, 408), "timeout"),
    401: "unauthorized",
    403: "forbidden",
    429: "rate_limited",
    500: "server_error",
}
# Also after a sign such as ❌, and as "[ERROR] …" or "ERROR - …".
_ERROR_TEXT = re.compile(
    r"\s*(?:[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\s*)?"
    r"(?:(?:error(?: executing tool [\w.-]+)?|an error occurred):|error - |\[error\]:?)\s*",
    re.IGNORECASE,
)
_WAIT_IN_TEXT = re.compile(
    r"\b(?:retry[ _-]after|(?:retry|try again) in)[ :=]*(\d{1,9}(?:\.\d{1,9})?)"
    r"(?: ?(?:s|secs?|seconds?)\b|(?=[.,;)]?\s*$))",
    re.IGNORECASE,
)
_WAIT_NAMES = ("retry_after", "retry_after_seconds")
# Such as "Error 404: …", "Error sending the refund: …", "KeyError: …" and "Failed to pay: …".
_OTHER_ERROR_TEXT = re.compile(
    r"\s*(?:error (?:[45]\d\d|while|when|during|[a-z]+ing)\b.{0,80}?|\w{1,60}(?:error|exception)"
    r"|failed(?: to .{1,80}?)?): ",
    re.IGNORECASE,
)
_STATUS_NAMES = ("status_code", "statusCode", "http_status", "status", "code", "error_code")
_STATUS_IN_TEXT = re.compile(r"(?:^|\b(?:http|status|code|error)[ :=]+)([45]\d\d)\b")
# The first that matches decides, so any sign of doubt outweighs the wording of a rejection.
_WORDINGS = [
    (code, re.compile(rf"\b(?:{words})\b"))
    for code, words in (
        ("timeout", "\\w*time ?out\\w*|timed out|deadline|in time"),
        (
            "server_error",
            "(?:dis)?connect\\w*|network|socket|internal|server|gateway|upstream|database"
            "|service unavailable|temporar\\w+|unexpected\\w*|respon\\w+|reply|pars\\w+|decod\\w+"
            "|json|output|result|partial\\w*|partly|but|may|might|whether|(?:outcome|status) is"
            "|unknown (?:error|outcome|status|state)|confirmed|verified|reached|traceback"
            "|in progress|in flight|being processed|attribute|operand|validation errors? for"
            "|[a-z]+(?:error|exception)",
        ),
        ("rate_limited", "rate ?limit\\w*|too many requests|throttl\\w+"),
        ("unauthorized", "unauthori[sz]ed|unauthenticated|not authenticated"),
        ("forbidden", "forbidden|access denied|not authori[sz]ed"),
        ("not_found", "not found|no such|does ?n[o']t exist|unknown|no \\w+ (?:found|with)"),
        ("conflict", "already|conflict|duplicate"),
        (
            "invalid",
            "invalid|not valid|insufficient|not enough|must|should|can ?not be|exceed\\w*"
            "|not (?:allowed|permitted|eligible|approved|pending|open|supported|refundable)"
            "|declined|rejected|required|missing|mismatch|not match|expired|frozen|unsupported"
            "|is (?:closed|blocked|cancell?ed)|too (?:large|high|low|small|late)|out of stock"
            "|over the limit|can only",
        ),
    )
]
_BAD_ARGUMENTS = re.compile(r"\d+ validation errors? for \w+Arguments\b")
_TRACING_IDS = ("request_id", "trace_id", "correlation_id", "error_id")
_PAYLOADS = ("data", "result", "results", "items", "value")
_WORDS = (
    *("message", "msg", "title", "detail", "description", "reason"),
    *("error_message", "error_description"),
)
_BESIDE_AN_ERROR = {
    *("error", "errors", "ok", "success", "type", "details", "instance"),
    *("error_type", "hint", "suggestion", "headers", "meta"),
    *_WORDS,
    *("retryable", "timestamp", "balance", "available", "limit", "required"),
    *_STATUS_NAMES,
    *_WAIT_NAMES,
    *_TRACING_IDS,
}
_SIGNS = {"error", "errors", "success", "status", "status_code", "error_code", "error_message"}
"""The fields of which a failure has at least one."""
_CODED = ("status_code", "status", "error_code")
_NAMING = ("code", "error_code", "error_type", "type")
_FAILED = ("error", "failed", "failure", "fail")


def check_errors(errors: object) -> None:
    if not isinstance(errors, Mapping) or not all(
        isinstance(kind, type) and (isinstance(told, str) or callable(told))
        for kind, told in errors.items()
    ):
        raise InputError("errors: give a mapping from exception classes to codes or functions")
    # A code of the user's own says that nothing was saved, so a misspelled doubt would do harm.
    for code in (told for told in errors.values() if isinstance(told, str) and told not in CODES):
        for meant in get_close_matches(code.lower(), OUTCOME_UNKNOWN, 1, 0.8):
            raise InputError(f"errors: unknown code {code!r}; did you mean {meant!r}?")


_PAUSES = ("GraphInterrupt", "ApprovalRequired", "InterruptException")
"""What frameworks raise from inside a tool to ask a person. No guard may retry such a call."""


def of_exception(error: BaseException, errors: Errors) -> Failure:
    if isinstance(error, ToolError):
        return _as_told(error)
    message = _clipped(f"{type(error).__name__}: {_text_of(error)}")
    known = next((errors[kind] for kind in type(error).__mro__ if kind in errors), None)
    if isinstance(known, str):
        return Failure(known, message, _wait_of(error))
    try:
        if known and isinstance(told := known(error), ToolError):
            return _as_told(told)
    except Exception as failure:
        message += f" (and its entry in `errors` raised {type(failure).__name__})"
    names = [kind.__name__ for kind in type(error).__mro__]
    if any(name in _PAUSES for name in names):
        return Failure("invalid", "the tool paused the run, to be called again when it is resumed")
    if status := _status_of(error):
        code = STATUSES.get(status, "server_error")
    elif any("Timeout" in name for name in names):
        code = "timeout"
    elif "ToolException" in names:  # LangChain's way to hand a model the text of an error
        if cause := error.__cause__ or error.__context__:
            behind = of_exception(cause, errors)
            return Failure(behind.code, message, behind.retry_after)
        worded = of_text(_text_of(error))
        return Failure(worded.code, message, _wait_of(error) or worded.retry_after)
    else:
        code = "server_error"
    return Failure(code, message, _wait_of(error))


def of_text(text: str) -> Failure:
    """From the words of something that is known to be an error."""
    told = _worded(_clipped(text))
    wait = _WAIT_IN_TEXT.search(told.message)
    return replace(told, retry_after=seconds(wait[1])) if wait else told


def _worded(message: str) -> Failure:
    plain = message.lower().replace("_", " ")
    if _BAD_ARGUMENTS.match(message):
        return Failure("invalid", message)
    if status := _STATUS_IN_TEXT.search(plain):
        if (code := STATUSES.get(int(status[1]), "server_error")) in OUTCOME_UNKNOWN:
            return Failure(code, message)
    else:
        code = "server_error"
    plain = re.sub(r"\blimit reached\b", "limit exceeded", plain)
    worded = next((code for code, words in _WORDINGS if words.search(plain)), code)
    return Failure(code if status and worded not in OUTCOME_UNKNOWN else worded, message)


def of_status(status: int, headers: Any, text: str) -> Failure:
    code = STATUSES.get(status, "server_error")
    return Failure(code, _clipped(text), seconds(_header(headers)))


def of_reply(value: Json, args: Row) -> Failure | None:
    """The failure that a reply reports, as "Error: …" or as `{"error": …}`, if it reports one."""
    if isinstance(value, str):
        return of_text(without_prefix(value)) if is_error_text(value) else None
    if not isinstance(value, dict) or _SIGNS.isdisjoint(map(_snake_case, value)):
        return None
    value = _respelled(value)
    if value.pop("jsonrpc", None):
        value.pop("id", None)  # that of the request
    error = value.get("error") or value.get("errors")
    if not error and not _says_that_it_failed(value, args):
        return None
    if type(error) in (int, float):
        return None
    more = [v for n, v in value.items() if v and n not in _BESIDE_AN_ERROR]
    more = [one for one in more if one not in args.values()]
    if _is_a_record(value, args) or (more and value.get("errors") and "error" not in value):
        return None
    error = error[0] if isinstance(error, list) and len(error) == 1 else error
    told = _of_envelope(value | _respelled(error) if isinstance(error, dict) else value, error)
    # What else it holds, such as `"refunded": 100`, may tell of a part that was done.
    return replace(told, code="server_error") if more and told.code != "timeout" else told


def is_error_text(text: str) -> bool:
    return bool(_ERROR_TEXT.match(text) or _OTHER_ERROR_TEXT.match(text))


def without_prefix(text: str) -> str:
    return text[found.end() :] if (found := _ERROR_TEXT.match(text)) else text


def seconds(given: object) -> int | float | None:
    """A Retry-After, which may be a number, its text or an HTTP date."""
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        return None
    with suppress(ValueError, OverflowError):
        wait = max(float(given.removesuffix("s") if isinstance(given, str) else given), 0.0)
        return None if not math.isfinite(wait) else int(wait) if wait.is_integer() else wait
    with suppress(ValueError, TypeError, OverflowError):
        then = parsedate_to_datetime(str(given))
        left = then.replace(tzinfo=then.tzinfo or UTC) - datetime.now(UTC)
        return max(math.ceil(left.total_seconds()), 0)
    return None


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    return "_".join(paths.words(name)) or name


def _respelled(record: Row) -> Row:
    """`requestId`, `RequestId` and `request-id` are all `request_id`."""
    return {_snake_case(name): held for name, held in record.items()}


def _says_that_it_failed(value: Row, args: Row) -> bool:
    """`"ok": false` alone may be the answer of a check, and `"failed"` the status of a job."""
    status, has_words = value.get("status"), any(map(value.get, _WORDS))
    if value.get("success") is False:
        return has_words or len(value) == 1
    if isinstance(status, str) and status.lower() == "error":
        return has_words
    if value.keys() - _BESIDE_AN_ERROR or any(value.get(n, ...) in args.values() for n in _CODED):
        return False  # a record, or the meaning of a code that was looked up
    is_coded = any(_status(value.get(one)) for one in _CODED)
    name = str(value.get("error_code") or value.get("error_type") or "").lower()
    is_named = value.get("error_message") and name.strip("0") not in ("", "ok", "none", "success")
    return bool(is_named or (is_coded and has_words))


def _is_a_record(value: Row, args: Row) -> bool:
    """A payment that has an `error` field is still a payment, and not a failed call."""
    if value.get("ok") is True or value.get("success") is True:
        return True
    status = value.get("status")
    if isinstance(status, str) and not status.isdecimal() and status.lower() not in _FAILED:
        return not (value.get("ok") is False or value.get("success") is False)
    ids = [
        name
        for name, held in value.items()
        if (name == "id" or name.endswith("_id")) and name not in _TRACING_IDS and held
    ]
    own = [name for name in ids if value[name] not in args.values()]
    looked_up = bool(ids) and status == "failed" and len(args) == 1
    return bool(own) or looked_up or any(value.get(name) for name in _PAYLOADS)


def _of_envelope(said: Row, error: Json) -> Failure:
    texts = [error, *map(said.get, _WORDS)]
    message = ": ".join(dict.fromkeys(text for text in texts if text and isinstance(text, str)))
    waits = [*map(said.get, _WAIT_NAMES), _header(said.get("headers"))]
    wait = next((one for one in map(seconds, waits) if one is not None), None)
    named = [code for n in _NAMING if isinstance(code := said.get(n), str)]
    if known := next((code for code in (*named, error) if code in CODES), None):
        return Failure(known, _clipped(message), wait)
    message = ": ".join(filter(None, [*named[:1], message])) or json.encode(error or said).decode()
    if status := next(filter(None, (_status(said.get(name)) for name in _STATUS_NAMES)), None):
        return Failure(STATUSES.get(status, "server_error"), _clipped(message), wait)
    told = of_text(message)
    return told if wait is None else replace(told, retry_after=wait)


def _as_told(error: ToolError) -> Failure:
    message = str(error.message).encode(errors="replace").decode()
    return Failure(str(error.code), message, seconds(error.retry_after))


def _attributes(error: BaseException, *names: str) -> Iterator[Any]:
    """Of the exception, and of the HTTP response that it holds. A property may itself fail."""
    holders: list[Any] = [error]
    with suppress(Exception):
        holders.append(getattr(error, "response", None))
    for holder in holders:
        for name in names:
            with suppress(Exception):
                yield getattr(holder, name)


def _status_of(error: BaseException) -> int | None:
    return next(filter(None, map(_status, _attributes(error, *_STATUS_NAMES))), None)


def _status(given: object) -> int | None:
    number = int(given) if isinstance(given, str) and re.fullmatch("[0-9]{3}", given) else given
    return int(number) if isinstance(number, int) and 400 <= number <= 599 else None


def _wait_of(error: BaseException) -> int | float | None:
    given = [*_attributes(error, "retry_after"), *map(_header, _attributes(error, "headers"))]
    return next((wait for wait in map(seconds, given) if wait is not None), None)


def _header(headers: Any) -> object:
    pairs = headers.items() if hasattr(headers, "items") else ()
    return next((value for name, value in pairs if str(name).lower() == "retry-after"), None)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "(its text cannot be read)"


def _clipped(text: str) -> str:
    return text[:MAX_MESSAGE].encode(errors="replace").decode()
