"""The page's files, its stream of updates and its commands."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route, Router

from gumption.studio import messages
from gumption.studio.commands import COMMANDS
from gumption.studio.feed import Feed
from gumption.studio.server.throttle import Throttle
from gumption.studio.session import Session
from gumption.studio.views.findings import Checker
from gumption.support.errors import BrainError

_PAGE = Path(__file__).parent.parent / "page"
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_LARGEST_COMMAND = 2**16  # bytes
_POLL_INTERVAL = 0.25  # seconds between looks at the file and the game


def _event(update: messages.Update) -> str:
    return f"data: {json.dumps(update, allow_nan=False)}\n\n"


class Routes:
    """Handlers do their work on the event loop, so the session needs no locks."""

    def __init__(self, session: Session, token: str) -> None:
        self._session = session
        self._token = token
        self._checker = Checker()
        self._wakers: set[asyncio.Event] = set()
        self._is_closing = False
        self._polled_at = 0.0
        self._files = {
            path.relative_to(_PAGE).as_posix(): path
            for path in _PAGE.rglob("*")
            if path.suffix in _MEDIA_TYPES
        }
        self.app = Router(
            [
                Route("/", self._front_page),
                Route("/{token}/page/{name:path}", self._file),
                Route("/{token}/updates", self._updates),
                Route("/{token}/do/{command}", self._command, methods=["POST"]),
            ],
            redirect_slashes=False,
        )

    def poll(self) -> None:
        if time.monotonic() - self._polled_at > _POLL_INTERVAL:
            self._polled_at = time.monotonic()
            self._session.poll()
            self._session.keep_drafts()

    def close(self) -> None:
        self._is_closing = True
        self._checker.close()
        self._wake()

    def _wake(self) -> None:
        for waker in self._wakers:
            waker.set()

    async def _front_page(self, request: Request) -> Response:
        page = (_PAGE / "index.html").read_text(encoding="utf-8")
        return HTMLResponse(page.replace("TOKEN", self._token))

    async def _file(self, request: Request) -> Response:
        if path := self._files.get(request.path_params["name"]):
            return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])
        return Response(status_code=404)

    async def _updates(self, request: Request) -> Response:
        return StreamingResponse(self._events(), media_type="text/event-stream")

    async def _events(self) -> AsyncIterator[str]:
        """A page that stops reading stops this loop at its `yield`, and so costs nothing."""
        feed, throttle, waker = Feed(self._session, self._checker), Throttle(), asyncio.Event()
        self._wakers.add(waker)
        try:
            while not self._is_closing:
                waker.clear()
                self.poll()
                if update := feed.update():
                    yield _event(update)
                with suppress(TimeoutError):
                    async with asyncio.timeout(throttle.pause(feed.is_live, feed.is_playing)):
                        await waker.wait()
            yield _event(messages.Update(is_closed=True))
        finally:
            self._wakers.discard(waker)

    async def _command(self, request: Request) -> Response:
        command = COMMANDS.get(request.path_params["command"])
        if command is None:
            return Response(status_code=404)
        body = b""
        try:
            async for piece in request.stream():
                if len(body := body + piece) > _LARGEST_COMMAND:
                    return Response(status_code=413)
        except ClientDisconnect:  # the page was closed or reloaded, which is no error in the game
            return Response(status_code=400)
        session, reply = self._session, messages.Reply()
        try:
            reply["notice"] = command(session, **json.loads(body or "{}"))
        except BrainError as error:
            reply["refusal"] = f"{error.cause}. {error.fix or ''}".strip()
        except OSError as error:
            reply["refusal"] = f"{error.filename}: {error.strerror}."
        except (AttributeError, RecursionError, TypeError, ValueError) as error:
            return JSONResponse({"refusal": f"Not a valid command: {error}"}, 400)
        session.commands += 1
        session.poll()
        self._wake()
        reply["commands"] = session.commands
        return JSONResponse(reply)
