"""A small HTTP server on loopback, which every stand-in builds on."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Response:
    # An iterable is streamed, and ends by closing the connection.
    body: bytes | Iterable[bytes] = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: object, status: int = 200, **headers: str) -> "Response":
        return cls(
            json.dumps(value).encode(), status, {"Content-Type": "application/json", **headers}
        )


class HangUp(Exception):
    """Raise this from `handle` to drop the connection without an answer."""


class StandIn(ABC):
    """Use as a context manager, and point the client at `url`."""

    def __init__(self, host: str = "127.0.0.1") -> None:
        self._server = _Server((host, 0), _Handler)
        self._server.stand_in = self
        self._closed = Event()
        self.host = f"{host}:{self._server.server_port}"
        self.url = f"http://{self.host}"

    @abstractmethod
    def handle(self, request: Request) -> Response: ...

    def sleep(self, seconds: float) -> None:
        """Stall an answer, but not the stand-in's closing."""
        self._closed.wait(seconds)

    def __enter__(self) -> Self:
        Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    stand_in: StandIn


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        with suppress(HangUp, ConnectionError):
            self._send(self.server.stand_in.handle(request))

    do_POST = do_PUT = do_DELETE = do_GET

    def _send(self, response: Response) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if isinstance(response.body, bytes):
            self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        for chunk in [response.body] if isinstance(response.body, bytes) else response.body:
            self.wfile.write(chunk)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: paths hold bot tokens."""
