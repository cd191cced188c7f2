"""Refuses every request that does not come from the lab's own page."""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ON_EVERY_REPLY = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class OwnPageOnly:
    """The token is in no cookie, since a browser sends cookies to every port of a host."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        names = ("127.0.0.1", "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_ON_EVERY_REPLY)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, with_headers)

    def _refusal(self, request: HTTPConnection) -> str:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return "The lab answers only at its own address on this machine."
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return "The lab answers only its own page."
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = bearer or request.query_params.get("token", "")
        if not compare_digest(given.encode(errors="replace"), self._token):
            return "Open the address that `mayday lab` printed, with its token."
        return ""
