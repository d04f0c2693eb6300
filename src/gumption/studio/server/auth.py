"""Who may talk to the studio: only its own page, opened from the address that it printed."""

from __future__ import annotations

import time
from secrets import compare_digest, token_urlsafe

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TICKET_SECONDS = 120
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
        self._token = token
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")
        self._ticket, self._ticket_ends = "", 0.0

    def new_ticket(self) -> str:
        """A stand-in for the token that works once, as others can read a browser's command line."""
        self._ticket, self._ticket_ends = token_urlsafe(24), time.monotonic() + _TICKET_SECONDS
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._app_for(HTTPConnection(scope))(scope, receive, send_guarded)

    def _app_for(self, request: HTTPConnection) -> ASGIApp:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return _refusal("the studio answers only at 127.0.0.1 or localhost")
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return _refusal("the request came from another site's page")
        ticket = request.query_params.get("ticket", "")
        if time.monotonic() < self._ticket_ends and _is_same(ticket, self._ticket):
            self._ticket_ends = 0.0
            return RedirectResponse(f"/?token={self._token}", 303)
        path = request.scope["path"]
        token = request.query_params.get("token", "") if path == "/" else path[1:].split("/")[0]
        if not _is_same(token, self._token):
            return _refusal("open the whole address that the studio printed, with its token")
        return self._app


def _is_same(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> ASGIApp:
    return PlainTextResponse(f"Refused: {reason}.", 403)
