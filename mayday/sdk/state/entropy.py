"""Makes `uuid.uuid4` and `secrets` draw from a seed while a user's tool or reset runs."""

import os
import random
import uuid
from collections.abc import Callable
from typing import Any

_UUID, _RANDOM = vars(uuid), vars(random)


class _Os:
    """Stands in for the module `os`, within `uuid`."""

    def __init__(self, urandom: Callable[[int], bytes]) -> None:
        self.urandom = urandom

    def __getattr__(self, name: str) -> Any:
        return getattr(os, name)


class Entropy:
    """Everything else that uses `os.urandom`, and TLS, keep the system's randomness."""

    def __init__(self, seed: Callable[[], int], applies: bool) -> None:
        """`seed` is asked at the first draw after each entry.

        It `applies` only where the tools are the server. A client of another server may draw its
        idempotency keys, and those must not come again.
        """
        self._seed, self._applies = seed, applies
        self._os = _Os(self.urandom)
        self._stream: random.Random | None = None

    @property
    def drawn(self) -> bool:
        return self._stream is not None

    def urandom(self, size: int) -> bytes:
        self._stream = self._stream or random.Random(self._seed())
        return self._stream.randbytes(size)

    def __enter__(self) -> None:
        self._stream, self._before = None, (_UUID["os"], _RANDOM["_urandom"])
        if self._applies:
            _UUID["os"], _RANDOM["_urandom"] = self._os, self.urandom

    def __exit__(self, *error: object) -> None:
        _UUID["os"], _RANDOM["_urandom"] = self._before
