"""Uvicorn on a thread of its own, listening on this computer only."""

from __future__ import annotations

import asyncio
import secrets
import socket
import webbrowser
from threading import Event, Thread

import uvicorn

from gumption.studio.server.auth import TokenAuth
from gumption.studio.server.routes import Routes
from gumption.studio.session import Session

_HOST = "127.0.0.1"
_TICK = 0.25  # seconds
_GRACE = 1  # seconds for which a page that has stopped reading can delay closing


class Server:
    def __init__(self, session: Session, port: int) -> None:
        try:
            self._socket = socket.create_server((_HOST, port))
        except OSError as error:
            cause = f"port {port} cannot be used. Pick another, or 0 for any that is free"
            raise OSError(error.errno, cause) from None
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self._front_page = f"http://{_HOST}:{port}/"
        self.url = f"{self._front_page}?token={token}"
        self._routes = Routes(session, token)
        self._auth = TokenAuth(self._routes.app, token, port)
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                self._auth,
                http="h11",
                ws="none",
                lifespan="off",
                log_config=None,  # the game's logging is its own
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=_GRACE,
            )
        )
        self._stopping = Event()
        self._thread = Thread(target=lambda: asyncio.run(self._serve()), name="studio", daemon=True)
        self._thread.start()

    def open_browser(self) -> None:
        url = f"{self._front_page}?ticket={self._auth.new_ticket()}"
        # Some browsers do not return until they are closed.
        Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # in pieces, as Windows delivers Ctrl+C only between them

    def close(self) -> None:
        self._stopping.set()
        self.wait()

    async def _serve(self) -> None:
        serving = asyncio.create_task(self._uvicorn.serve([self._socket]))
        try:
            while not (self._stopping.is_set() or serving.done()):
                self._routes.poll()
                await asyncio.wait([serving], timeout=_TICK)
        finally:
            self._routes.close()
            self._uvicorn.should_exit = True
            await serving
            self._socket.close()
