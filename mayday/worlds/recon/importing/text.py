"""Turns a file's bytes into text."""

import codecs

from charset_normalizer import from_bytes

from mayday.core.errors import InputError

# A few accents are too little to tell code pages apart: offered them all, the library reads
# Western names as Central European ones.
_UNNAMED = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decoded(raw: bytes, given: str, option: str) -> tuple[str, str]:
    """The text, and a note if its encoding was a guess."""
    try:
        named = given and codecs.lookup(given).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise InputError(f"{option}: unknown encoding {given[:40]!r}") from None
    # An encoding that the user names is taken however odd its text looks.
    allowed, disorder = ([named], 100.0) if named else (_UNNAMED, 0.5)
    fitting = from_bytes(raw, cp_isolation=allowed, threshold=disorder, preemptive_behaviour=False)
    # The library ranks a euro sign in UTF-8 below the three letters that cp1252 makes of it.
    found = min(fitting, key=lambda match: match.encoding != "utf_8", default=None)
    if found is None:
        advice = f"pass {option} NAME, such as cp1252 or cp1251" if option else "save it as UTF-8"
        expected = given or "an encoding that can be told"
        raise InputError(f"this is not text in {expected}; if it is whole text, {advice}")
    guessed = found.encoding == "cp1252" and not given
    return str(found), f"text read as cp1252; if names look wrong, pass {option}" * guessed
