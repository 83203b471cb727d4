"""Who may call: on loopback, no page of another site; and where there is a key, its holders."""

import ipaddress
import re
from functools import lru_cache
from hmac import compare_digest

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

KEY_VARIABLE = "DIIN_API_KEY"

_OPEN_PATHS = ("/", "/health", "/openapi.json")  # for a browser and a probe, which have no key
_HOST = re.compile(rb"(?:\[([0-9a-f:.]+)\]|([0-9a-z.]+))(?::\d*)?")


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def has_key(scope: Scope, key: str | None) -> bool:
    if key is None:
        return True
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return scheme.lower() == b"bearer" and compare_digest(token.strip(), key.encode())


class Gate:
    """Refuses a request before any of its body is read."""

    def __init__(self, app: ASGIApp, key: str | None, on_loopback: bool) -> None:
        self._app, self._key, self._on_loopback = app, key, on_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        if self._on_loopback:
            headers = dict(scope["headers"])
            # A site can point its own name at 127.0.0.1, and is then the origin too.
            if not _is_local(host := headers.get(b"host", b"").lower()):
                return JSONResponse({"detail": "the Host must be localhost or its address"}, 403)
            if headers.get(b"origin", b"http://" + host).lower() != b"http://" + host:
                return JSONResponse({"detail": "requests from another Origin are refused"}, 403)
        if scope["path"] not in _OPEN_PATHS and not has_key(scope, self._key):
            detail = f"send the server's {KEY_VARIABLE} as Authorization: Bearer KEY"
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return None


@lru_cache(maxsize=16)
def _is_local(host: bytes) -> bool:
    """With any port, which a tunnel changes."""
    if not (found := _HOST.fullmatch(host)):
        return False
    name = (found[1] or found[2]).decode()
    return name == "localhost" or is_loopback(name)
