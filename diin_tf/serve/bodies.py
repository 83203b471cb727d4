"""Reads a request's JSON within the limits, or refuses it without quoting it."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from typing import TypeVar, get_type_hints

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from diin_tf.serve import limits
from diin_tf.serve.schemas import RequestBody

_MOST_BYTES_ARRIVING = 32_000_000  # of all the bodies that are not yet whole
_MOST_FAULTS_NAMED = 5
_PAST_A_LIMIT = ("too_long", "string_too_long")

Body = TypeVar("Body", bound=RequestBody)


class JsonRoute(APIRoute):
    """For an endpoint `(body, request)`. FastAPI still describes it, but does not read for it.

    Its reader would take any size, quote the body in a refusal, and cost as much as a fast model.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[None, None, Response]]:
        endpoint, schema = self.endpoint, get_type_hints(self.endpoint)["body"]

        async def handle(request: Request) -> Response:
            return await endpoint(await request.app.state.bodies.read(request, schema), request)

        return handle


class BodyReader:
    def __init__(self) -> None:
        self._arriving = 0

    async def read(self, request: Request, schema: type[Body]) -> Body:
        headers = dict(request.scope["headers"])
        _limit(int(headers.get(b"content-length", 0)), schema.most_bytes)
        if headers.get(b"content-type", b"").split(b";")[0].strip().lower() != b"application/json":
            raise HTTPException(422, "send the body as Content-Type: application/json")
        try:
            async with asyncio.timeout(limits.MOST_BODY_SECONDS):
                body = await self._bytes(request, schema.most_bytes)
        except TimeoutError:
            detail = f"the body must arrive within {limits.MOST_BODY_SECONDS:g} seconds"
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        try:
            return schema.model_validate_json(body.removeprefix(BOM_UTF8))
        except ValidationError as error:
            raise _refusal(error) from None

    async def _bytes(self, request: Request, most: int) -> bytes:
        held = bytearray()
        try:
            while (message := await request.receive())["type"] == "http.request":
                chunk = message.get("body", b"")
                _limit(len(held) + len(chunk), most)
                if not message.get("more_body"):
                    return b"".join((held, chunk))
                if self._arriving + len(chunk) > _MOST_BYTES_ARRIVING:
                    raise limits.queue_full()
                held += chunk
                self._arriving += len(chunk)
            raise ClientDisconnect
        finally:
            self._arriving -= len(held)


def _limit(size: int, most: int) -> None:
    if size > most:
        raise limits.too_large("the body", most, "bytes")


def _refusal(error: ValidationError) -> HTTPException:
    faults = error.errors(include_url=False, include_context=False, include_input=False)
    too_large = [fault for fault in faults if fault["type"] in _PAST_A_LIMIT]
    lines = (
        f"{'.'.join(map(str, fault['loc'])) or 'the body':.100}: {fault['msg']}"
        for fault in (too_large or faults)[:_MOST_FAULTS_NAMED]
    )
    return HTTPException(413 if too_large else 422, "; ".join(lines))
