"""Connections that carry lines of JSON from each worker to each other one."""

import errno
import json
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from diin_data.files import key_of
from diin_tf.engine.workers import Workers
from diin_tf.errors import UserError

Message = dict[str, Any]

_PAUSE_SECONDS = 0.1
_GREETING_SECONDS = 5
_LONGEST_LINE = 1 << 20
# A machine that vanishes closes nothing. These probes find it in about 40 seconds.
_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 6}


class Links:
    """Uses the ports that TensorFlow takes over later, so a firewall needs no others.

    Other threads call `receive` with a worker's index and message, and with None when that worker
    is gone. They hold `changed` as they do, and notify it of that and of each new connection.
    """

    def __init__(self, workers: Workers, receive: Callable[[int, Message | None], None]) -> None:
        self.changed = threading.Condition()
        self.reached: dict[int, socket.socket] = {}
        self.heard: dict[int, socket.socket] = {}
        self._workers, self._receive = workers, receive
        self._is_closed, self._frees_port = threading.Event(), threading.Event()
        self._listener: threading.Thread | None = None

    def open(self) -> None:
        """If our port is busy this raises, and the others can still be told."""
        for index in self._workers.others:
            _in_thread(self._call, index)
        port = self._workers.host_and_port(self._workers.index)[1]
        has_ipv6 = socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if has_ipv6 else socket.AF_INET
        try:
            server = socket.create_server(("", port), family=family, dualstack_ipv6=has_ipv6)
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused ({error})"
            name = self._workers.name(self._workers.index)
            raise UserError(f"port {port} of {name} {cause}; give that worker another") from error
        self._listener = _in_thread(self._listen, server)

    def send(self, message: Message) -> None:
        """To each worker that is reached. One that is gone shows by its own connection's end."""
        with self.changed:
            connections = list(self.reached.values())
        for connection in connections:
            with suppress(OSError):
                connection.sendall(_line(message))

    def free_port(self) -> None:
        """The connections stay open."""
        self._frees_port.set()
        if self._listener:
            self._listener.join()

    def close(self) -> None:
        self._is_closed.set()
        self.free_port()
        with self.changed:
            for connection in self.heard.values():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)  # its reader closes it
            for connection in self.reached.values():
                connection.close()

    def _greeting(self, index: int) -> bytes:
        return _line([key_of(self._workers.addresses), index])

    def _call(self, index: int) -> None:
        """The worker speaks first, so nothing is sent to another program on its port."""
        address, greeting = self._workers.host_and_port(index), self._greeting(index)
        while not self._is_closed.is_set():
            with (
                suppress(OSError),
                socket.create_connection(address, _GREETING_SECONDS) as connection,
                connection.makefile("rb") as lines,
            ):
                if lines.readline(len(greeting)) == greeting:
                    connection.sendall(self._greeting(self._workers.index))
                    with self.changed:
                        if not self._is_closed.is_set():
                            self.reached[index] = connection.dup()
                            self.changed.notify_all()
                    return
            self._is_closed.wait(_PAUSE_SECONDS)

    def _listen(self, server: socket.socket) -> None:
        with server:
            server.settimeout(_PAUSE_SECONDS)
            while not self._frees_port.is_set():
                with suppress(OSError):
                    _in_thread(self._read, server.accept()[0])

    def _read(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as lines, suppress(OSError):
            _keep_alive(connection)
            connection.sendall(self._greeting(self._workers.index))
            callers = {self._greeting(index): index for index in self._workers.others}
            index = callers.get(lines.readline(_LONGEST_LINE))
            with self.changed:
                if index is None or index in self.heard or self._is_closed.is_set():
                    return
                self.heard[index] = connection
                self.changed.notify_all()
            with suppress(OSError, ValueError):
                while line := lines.readline(_LONGEST_LINE):
                    self._deliver(index, json.loads(line))
            self._deliver(index, None)

    def _deliver(self, index: int, message: Message | None) -> None:
        with self.changed:
            if not self._is_closed.is_set():
                self._receive(index, message)
                self.changed.notify_all()


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _in_thread(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _keep_alive(connection: socket.socket) -> None:
    connection.settimeout(None)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
