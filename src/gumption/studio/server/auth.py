"""Who may talk to the studio: only its own page, opened from the address that it printed."""

from __future__ import annotations

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
        " img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class TokenAuth:
    """The front page has the token in its query, and all else at the start of its path.

    A cookie would not do: browsers send those to every port of a host.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> str | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return "Refused: the studio answers only at 127.0.0.1 or localhost."
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return "Refused: the request came from another site's page."
        path = request.scope["path"]
        token = request.query_params.get("token", "") if path == "/" else path[1:].split("/")[0]
        if not compare_digest(token.encode(errors="replace"), self._token):
            return "Refused: open the whole address that the studio printed, with its token."
        return None
