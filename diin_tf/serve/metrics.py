"""What `/metrics` tells Prometheus. No label holds a user's text."""

import time
from collections.abc import Container

from fastapi import Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diin_tf.checking.result import CheckResult

_SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self) -> None:
        own = self._registry = CollectorRegistry()
        self.requests = Counter(
            "diin_requests", "Requests that were answered.", ["path", "status"], registry=own
        )
        self.seconds = Histogram(
            "diin_request_seconds", "The time to answer.", ["path"], registry=own, buckets=_SECONDS
        )
        self._texts = Counter("diin_texts", "Texts that were checked.", ["verdict"], registry=own)
        self._claims = Counter("diin_claims", "Their claims.", ["verdict"], registry=own)

    def count(self, result: CheckResult) -> None:
        self._texts.labels(result.verdict).inc()
        for claim in result.claims:
            self._claims.labels(claim["verdict"]).inc()

    def response(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)


class Measuring:
    """Counts and times each request. Unknown paths share a name, so that the series stay few."""

    def __init__(self, app: ASGIApp, metrics: Metrics, paths: Container[str]) -> None:
        self._app, self._metrics, self._paths = app, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        finally:
            path = scope["path"] if scope["path"] in self._paths else "other"
            self._metrics.requests.labels(path, status).inc()
            self._metrics.seconds.labels(path).observe(time.perf_counter() - started)
