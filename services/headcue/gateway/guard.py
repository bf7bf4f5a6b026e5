"""Who may use the gateway. Every request passes here first, WebSockets included."""

import hmac
import ipaddress
import json
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qs

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headcue.config.gateway import GatewaySettings
from headcue.errors import UserError
from headcue.gateway.messages import RefusedError

MAX_BODY_BYTES = 16384
MAX_FRAME_BYTES = 2**19
"""On `/camera` alone, a message may be this large."""
CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
PAGE = Path(__file__).parent / "dashboard/index.html"
STATIC = "/static/"
"""The dashboard's code is no secret, and a page cannot give a token for its scripts."""
STOP = "/robot/stop"
"""Its body is never read, so that neither a large one nor a slow one holds up a stop."""

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_PREFLIGHT = {"access-control-allow-headers": "authorization, content-type, last-event-id"}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


def check_exposure(settings: GatewaySettings) -> None:
    if settings.token or settings.bind.is_loopback:
        return
    contained = any(mark.exists() for mark in CONTAINER_MARKS)
    address = settings.published_on if contained and settings.published_on else settings.bind
    if not address.is_loopback:
        raise UserError(
            f"On {address} the gateway would give the video and the robot to the whole network. "
            "Set gateway.token to a secret of at least 16 characters."
        )


class Guard:
    """`app` is called for the ASGI application only when a request is let through."""

    def __init__(self, app: Callable[[], ASGIApp], settings: GatewaySettings):
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        added = dict(_HEADERS)
        if (origin := headers.get("origin")) in self._settings.origins:
            added["access-control-allow-origin"] = origin

        async def send_with_headers(message: Message) -> None:
            if message["type"].endswith("response.start"):
                more = [(name.encode(), value.encode()) for name, value in added.items()]
                message["headers"] = [*message.get("headers", ()), *more]
            await send(message)

        try:
            self._check_site(scope, headers)
            if scope.get("method") == "OPTIONS":
                added |= _PREFLIGHT
                await _reply(scope, send_with_headers, 200, "Go ahead.")
                return
            self._check_token(scope, headers)
            if scope["type"] == "http" and scope["path"].rstrip("/") == STOP:
                scope = {**scope, "path": STOP}  # few clients follow the redirect of a POST
            elif scope["type"] == "http":
                receive = await _bounded(receive, headers)
        except RefusedError as refusal:
            if refusal.status == 401:
                added["www-authenticate"] = "Bearer"
            if refusal.status == 401 and _opens_dashboard(scope, headers):  # it asks for the token
                await _send(scope, send_with_headers, 401, b"text/html", PAGE.read_bytes())
            else:
                await _reply(scope, send_with_headers, refusal.status, refusal.detail)
        else:
            await self._app()(scope, receive, send_with_headers)

    def _check_site(self, scope: Scope, headers: dict[str, str]) -> None:
        host = headers.get("host", "").lower()
        # Another site can point a name of its own at this machine, but cannot know the token.
        if not self._settings.token and not self._is_own_name(host):
            raise RefusedError(403, "Unknown Host. Use localhost, or add it to gateway.hosts.")
        if (origin := headers.get("origin")) is not None:
            allowed = origin in (f"http://{host}", f"https://{host}", *self._settings.origins)
        else:  # a browser names no origin for an image or a script, nor for following a link
            linked = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
            allowed = linked or headers.get("sec-fetch-site") in (None, "none", "same-origin")
        if not allowed:
            raise RefusedError(403, "Pages of other sites are refused. Add it to gateway.origins.")

    def _is_own_name(self, host: str) -> bool:
        if not (parts := _HOST.fullmatch(host)):
            return False
        name = parts[1] or parts[2]
        try:
            return ipaddress.ip_address(name).is_loopback or name in self._settings.hosts
        except ValueError:
            return name in ("localhost", *map(str.lower, self._settings.hosts))

    def _check_token(self, scope: Scope, headers: dict[str, str]) -> None:
        if not (token := self._settings.token) or scope["path"].startswith(STATIC):
            return
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        given = parse_qs(scope["query_string"].decode("latin-1")).get("token", [""])[0]
        given = bearer.strip() if scheme.lower() == "bearer" else given
        if not hmac.compare_digest(given.encode(), token.encode()):
            raise RefusedError(
                401, "Wrong or missing token. Send `Authorization: Bearer TOKEN`, or ?token=TOKEN."
            )


def _opens_dashboard(scope: Scope, headers: dict[str, str]) -> bool:
    return scope["path"] == "/" and "text/html" in headers.get("accept", "")


async def _bounded(receive: Receive, headers: dict[str, str]) -> Receive:
    """Reads the body ahead, if it is small enough, and gives it again."""
    body, too_large = b"", RefusedError(413, f"A body may have at most {MAX_BODY_BYTES} bytes.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            raise too_large
        if not message.get("more_body"):
            break
    unread = [{**message, "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


async def _reply(scope: Scope, send: Send, status: int, detail: str) -> None:
    await _send(scope, send, status, b"application/json", json.dumps({"detail": detail}).encode())


async def _send(scope: Scope, send: Send, status: int, media_type: bytes, body: bytes) -> None:
    kind = "http.response" if scope["type"] == "http" else "websocket.http.response"
    headers = [(b"content-type", media_type)]
    await send({"type": f"{kind}.start", "status": status, "headers": headers})
    await send({"type": f"{kind}.body", "body": body})
