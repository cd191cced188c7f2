"""Where a tool lives in an HTTP service. A version keeps this, so a proxy needs nothing else."""

from dataclasses import dataclass

OTHER_READ, OTHER_WRITE = "other_read", "other_write"
"""The tools that take the requests which fit no endpoint."""

REST = "http"
"""The argument that holds whatever part of a request the other arguments do not."""

KEY = "idempotency_key"
"""The argument that stands for the header with the idempotency key."""


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Arguments that are in neither `path` nor `query` are fields of the body."""

    method: str
    path: str = ""
    """Below the service's address, such as `/charges/{id}`. It is empty for the other requests.
    A read that only guards make may have a query here too."""
    query: tuple[str, ...] = ()
    body: str = ""
    """The media type of the request's body."""
    key_header: str = ""
    indexed: bool = False
    """Whether a list in a form or a query is spelled `a[0]=x&a[1]=y`, and not `a=x&a=y`."""
    linked: bool = False
    """Whether it gives a bare list, and names the next page in a `Link` header."""
    status: int = 200
    """Of a success."""
