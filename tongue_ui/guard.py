"""Refuses every request that is not from this computer's own TongueMap tab."""

import re
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_POLICY_VIOLATION = 1008

# Whatever ends up in a page, the browser may fetch nothing from another host.
_CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "connect-src 'self' data: blob: ws://{host}; form-action 'self'; frame-ancestors 'self'"
)


class LocalOnly:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
        elif _is_local(scope):
            await self.app(scope, receive, _with_private_headers(scope, send))
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            refusal = PlainTextResponse("TongueMap answers only on the computer that it runs on.", 403)
            await refusal(scope, receive, send)


def _is_local(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    own_origin = f"http://{host}"
    # The peer is checked too, in case a setting has made Streamlit listen on other interfaces.
    peer = ip_address(scope["client"][0].removeprefix("::ffff:"))
    # Another site's <img> sends no Origin. Following a link to the app is fine.
    embedded = (
        headers.get("sec-fetch-site", "").endswith("-site") and headers.get("sec-fetch-dest") != "document"
    )
    return bool(
        peer.is_loopback
        and _LOOPBACK_HOST.fullmatch(host)
        and headers.get("origin", own_origin) == own_origin
        and not embedded
    )


def _with_private_headers(scope: Scope, send: Send) -> Send:
    async def send_privately(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["Content-Security-Policy"] = _CONTENT_POLICY.format(host=Headers(scope=scope)["host"])
            headers["Referrer-Policy"] = "no-referrer"
            # Streamlit's own scripts may be cached. Anything else may be a photo.
            if not scope["path"].startswith("/static/"):
                headers["Cache-Control"] = "no-store"
        await send(message)

    return send_privately
