"""Keeping other web sites away from a server on the user's own machine.

Any page may try a loopback port, but its browser names it in `Origin`. A page that points its own
name at loopback instead gives itself away in `Host`.
"""

import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, *, loopback_only: bool, origins: Collection[str]) -> None:
        self._app, self._loopback_only = app, loopback_only
        self._origins = {origin.lower().rstrip("/") for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or not (refusal := self._refusal(Headers(scope=scope))):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(refusal, 403)(scope, receive, send)

    def _refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        # A proxy on this machine passes on the public name of an allowed origin.
        proxied = not self._origins.isdisjoint((f"http://{host}", f"https://{host}"))
        if self._loopback_only and not (_LOOPBACK_HOST.fullmatch(host) or proxied):
            return "This server answers only to a loopback address."
        if origin and origin not in {f"http://{host}", f"https://{host}", *self._origins}:
            return "This server does not answer pages from that origin."
        return None
