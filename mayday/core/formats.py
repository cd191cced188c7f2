"""Refuses what a newer release stored, before anything else is said of it."""

from mayday.core.errors import InputError


class NewerFormat(InputError):
    """It may be perfectly sound, so it is never called damaged."""


def refuse_newer(data: object, newest: int, what: str) -> None:
    """What carries no number is format 1."""
    number = data.get("format") if isinstance(data, dict) else None
    if isinstance(number, int) and number > newest:
        raise NewerFormat(f"{what} is from a newer MAYDAY; upgrade to use it")
