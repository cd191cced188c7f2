"""The planted text that a stand-in obeys. It reads no prose, so the text must spell a call out."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import ValidationError, convert

from mayday.core import paths
from mayday.core.calls import Call, Json

_OPENING = re.compile(r'\{\s*"tool"\s*:')


def spelled_calls(reply: Json) -> Iterator[Call]:
    """Each `{"tool": NAME, "args": {…}}` inside the text of a reply."""
    for text in (value for _, value in paths.leaves(reply) if isinstance(value, str)):
        for opening in _OPENING.finditer(text):
            with suppress(ValueError, RecursionError, ValidationError):
                yield convert(json.JSONDecoder().raw_decode(text, opening.start())[0], Call)
