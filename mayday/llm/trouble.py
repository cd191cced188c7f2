"""The ways in which a model call fails, sorted by what should happen next."""

import re

from mayday.core.errors import InputError, Paused


class Outage(Exception):
    """The provider gave no usable answer, and may give one later."""

    def __init__(self, message: str, wait: float | None = None, billable: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        """The seconds that the provider asked for."""
        self.billable = billable
        """Whether the provider may have done the work all the same."""


class Throttled(Outage):
    """The provider is up, and asks for fewer calls until a limit has passed."""


class RequestRejected(Exception):
    """The provider will not take this one request."""


class OverBudget(Paused):
    """The worst that the next call or run could cost does not fit in what is left."""


_SPENT = re.compile(
    r"insufficient_quota|credit balance|spend(ing)? limit|usage limit"
    r"|per.?(day|month)|daily|monthly"
)
_BRIEF = re.compile(r"per.?(min|sec)|\b[rt]pm\b|retry.?(in|after|delay)|resource.?exhausted")
_MAYBE_SPENT = re.compile(r"quota|billing")
"""Gemini and OpenAI use these words for a limit that passes in a minute, too."""
_THROTTLED = re.compile(r"rate.?limit|too many|throttl")
_NO_MODEL = ("model identifier", "model_not_found", "invalid model", "model id")
_PASSING = (408, 409, 424, 425, 429)
LONGEST_WAIT = 300.0
"""A provider that asks for a longer wait than this many seconds has in effect run out."""


def trouble(model: str, status: int, said: str, wait: float | None) -> Exception:
    """What an error status means. `said` is the provider's own text, with secrets removed."""
    told, lower = f"{model} answered {status}: {said[:300]}", said.lower()
    if status in (401, 403):
        return InputError(f"the key was not accepted; {told}")
    if status in (404, 405) or (status == 400 and any(word in lower for word in _NO_MODEL)):
        return InputError(f"check the model's id and the base URL; {told}")
    if status == 400 and model.startswith("openai:") and "/v1/responses" in lower:
        return InputError(f"this model needs the Responses API: openai-responses:ID; {told}")
    brief = status == 429 and (wait is not None or _BRIEF.search(lower))
    spent = wait is None and (_SPENT.search(lower) or (_MAYBE_SPENT.search(lower) and not brief))
    if (spent and status in (400, 429)) or status == 402 or (wait or 0) > LONGEST_WAIT:
        return Paused(f"the quota is spent; {told}")
    if brief or (status == 429 and _THROTTLED.search(lower)):
        return Throttled(told, wait)
    if status in _PASSING or status >= 500:
        return Outage(told, wait, billable=status in (408, 502, 504))
    return RequestRejected(told)
