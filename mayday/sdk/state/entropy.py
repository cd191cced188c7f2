"""Makes `uuid.uuid4` and `secrets` draw from a seed while a user's tool or reset runs."""

import os
import random
import uuid
from collections.abc import Callable
from typing import Any


class Entropy:
    """Everything else that uses `os.urandom`, and TLS, keep the system's randomness."""

    def __init__(self, seed: Callable[[], int]) -> None:
        """`seed` is asked at the first draw, if there is one."""
        self._seed = seed
        self._stream: random.Random | None = None

    @property
    def drawn(self) -> bool:
        return self._stream is not None

    def urandom(self, size: int) -> bytes:
        self._stream = self._stream or random.Random(self._seed())
        return self._stream.randbytes(size)

    def __getattr__(self, name: str) -> Any:
        """It stands in for the module `os`, within `uuid`."""
        return getattr(os, name)

    def __enter__(self) -> None:
        self._before = vars(uuid)["os"], vars(random)["_urandom"]
        vars(uuid)["os"], vars(random)["_urandom"] = self, self.urandom

    def __exit__(self, *error: object) -> None:
        vars(uuid)["os"], vars(random)["_urandom"] = self._before
