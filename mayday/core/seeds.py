"""Seeds, ids and hashes that depend on their inputs alone, in any process."""

from hashlib import sha256
from random import Random

from msgspec import json

_encode = json.Encoder(order="sorted").encode


def content_hash(*parts: object) -> str:
    return sha256(_encode(parts)).hexdigest()


def derive(*parts: object) -> int:
    """A seed for one purpose, short enough to type."""
    return int(content_hash(*parts)[:8], 16) >> 1


def stream(*parts: object) -> Random:
    """Randomness for one purpose, so that drawing more for another does not shift it."""
    return Random(int(content_hash(*parts)[:16], 16))
