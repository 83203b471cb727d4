"""Load for a local server, from bare keep-alive connections: it shares the server's cores."""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import asynccontextmanager

_TICK = 0.005  # seconds between two bursts of the open loop


def request_bytes(path, content):
    body = json.dumps(content).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Connection(asyncio.Protocol):
    def __init__(self, load):
        self._load, self._received, self._sent_at = load, b"", None

    def connection_made(self, transport):
        self.transport = transport

    def send(self):
        self._sent_at = time.perf_counter()
        self.transport.write(next(self._load.requests))

    def data_received(self, data):
        self._received += data
        head, blank, body = self._received.partition(b"\r\n\r\n")
        if blank and len(body) == int(head.partition(b"content-length: ")[2].split(b"\r")[0]):
            self._received = b""
            self._load.answered(self, int(head[9:12]), time.perf_counter() - self._sent_at)


class Load:
    """`latencies` holds the seconds of each answer, by status."""

    def __init__(self, port, requests):
        self.port, self.requests, self.latencies = port, requests, defaultdict(list)
        self.seconds, self._idle, self._sends_again = 0.0, [], False

    def answered(self, connection, status, seconds):
        self.latencies[status].append(seconds)
        if self._sends_again:
            connection.send()
        else:
            self._idle.append(connection)

    async def from_clients(self, clients, seconds):
        """Each sends its next request as soon as it has an answer."""
        async with self._connected(clients):
            self._sends_again = True
            while self._idle:
                self._idle.pop().send()
            await asyncio.sleep(seconds)
            self._sends_again = False
        return self

    async def at_rate(self, rate, seconds, connections=500):
        """Whatever the answers are. A request that finds no free connection is not sent."""
        async with self._connected(connections):
            started, due = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - started) < seconds:
                count = int(elapsed * rate) - due
                due += count
                for _ in range(min(count, len(self._idle))):
                    self._idle.pop().send()
                await asyncio.sleep(_TICK)
        return self

    @asynccontextmanager
    async def _connected(self, count):
        connect = asyncio.get_running_loop().create_connection
        for _ in range(count):
            self._idle.append((await connect(lambda: Connection(self), "127.0.0.1", self.port))[1])
        started = time.perf_counter()
        yield
        async with asyncio.timeout(120):
            while len(self._idle) < count:
                await asyncio.sleep(0.001)
        self.seconds = time.perf_counter() - started
        for connection in self._idle:
            connection.transport.close()
