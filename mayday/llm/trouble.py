"""The ways in which a model call fails, sorted by what should happen next."""

from mayday.core.errors import InputError, Paused


class Outage(Exception):
    """The provider gave no usable answer, and may give one later."""

    def __init__(self, message: str, wait: float | None = None, billable: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        """The seconds that the provider asked for."""
        self.billable = billable
        """Whether the provider may have done the work all the same."""


class Rejected(Exception):
    """The provider will not take this one request."""


class OverBudget(Paused):
    """The worst that the next call or run could cost does not fit in what is left."""


_SPENT = ("insufficient_quota", "quota", "credit balance", "spend limit", "usage limit", "billing")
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
    spent = status in (400, 429) and wait is None and any(word in lower for word in _SPENT)
    if spent or status == 402 or (wait or 0) > LONGEST_WAIT:
        return Paused(f"the quota is spent; {told}")
    if status in _PASSING or status >= 500:
        return Outage(told, wait, billable=status in (408, 502, 504))
    return Rejected(told)
