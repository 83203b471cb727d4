"""The socket, and uvicorn on it."""

import asyncio
import os
import socket

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from diin_tf.errors import UserError
from diin_tf.serve import limits
from diin_tf.serve.access import KEY_VARIABLE, is_loopback

_IDLE_SECONDS = 75  # longer than load balancers keep a connection, so that they close it first
_TOO_MANY_CONNECTIONS = (
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n"
    b'content-type: application/json\r\n\r\n{"detail": "the server has too many connections"}'
)


def api_key() -> str | None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{KEY_VARIABLE} must be printable ASCII, since it is sent in a header")
    return key or None


def listen(host: str, port: int, key: str | None) -> socket.socket:
    """Connections wait from now on, and are answered once a server runs on it."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UserError(f"--host {host!r} is no address or known name") from error
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if key is None and not is_loopback(str(address[0])):
        raise UserError(
            f"other machines can reach {host}: set {KEY_VARIABLE} to a long random key, which"
            " callers send as a bearer token"
        )
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else error
        raise UserError(
            f"cannot listen on {host}, port {port}: {cause}; choose another --port or --host"
        ) from error
    # Otherwise a body waits 40 ms behind its headers, where uvloop does not run.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    """On SIGTERM or SIGINT it answers what it has accepted, and then raises the signal again."""
    config = uvicorn.Config(
        app,
        http=_LimitedConnection,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,  # an address may hold text too
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        headers=[("x-content-type-options", "nosniff")],
    )
    return uvicorn.Server(config)


class _LimitedConnection(HttpToolsProtocol):
    """uvicorn limits a connection only once its headers are whole, however long that takes."""

    _unfinished = 0  # bytes
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > limits.MOST_CONNECTIONS:
            transport.write(_TOO_MANY_CONNECTIONS)
            transport.close()
        self._await_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        if self._unfinished > limits.MOST_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"headers must stay within {limits.MOST_HEADER_BYTES:,} bytes")
        if self.cycle and self.cycle.response_complete:  # any byte stops uvicorn's idle timer
            self._await_headers()

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        self._stop_timer()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)

    def _await_headers(self) -> None:
        if not self._timer:
            self._timer = self.loop.call_later(limits.MOST_HEADER_SECONDS, self.transport.close)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
