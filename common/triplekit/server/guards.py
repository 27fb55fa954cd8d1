"""Refuses requests that are too large, or that another site's page could have sent.

It does so before their bodies are read.
"""

import asyncio
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LINGER_SECONDS = 5


class Guard:
    """Middleware that checks a request's host, size and content type.

    Args:
        app: The application that gets the requests that pass.
        max_bytes: The largest body to accept.
        local_name: The name that a server on loopback was started with. Without it, any Host is
            answered.
    """

    def __init__(self, app: ASGIApp, max_bytes: int, local_name: str | None) -> None:
        self._app = app
        self._max_bytes = max_bytes
        self._local_name = local_name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received, is_unread = 0, scope["method"] == "POST"

        async def receive_within_limit() -> Message:  # A chunked body declares no length.
            nonlocal received, is_unread
            message = await receive()
            received, is_unread = (
                received + len(message.get("body", b"")),
                message.get("more_body", False),
            )
            self._check_size(received)
            return message

        async def send_and_linger(message: Message) -> None:
            if (
                is_unread
                and message["type"] == "http.response.body"
                and not message.get("more_body")
            ):
                await send({**message, "more_body": True})
                await _discard_body(receive)
                message = {"type": "http.response.body"}
            await send(message)

        try:
            self._check_headers(scope["method"], Headers(scope=scope))
        except HTTPException as error:
            return await JSONResponse({"detail": error.detail}, error.status_code)(
                scope, receive, send_and_linger
            )
        return await self._app(scope, receive_within_limit, send_and_linger)

    def _check_headers(self, method: str, headers: Headers) -> None:
        # A site can point its own name at this machine,
        # and a browser then lets its pages read the replies.
        if self._local_name and not _is_local(headers.get("host", ""), self._local_name):
            raise HTTPException(
                403, "This server answers only as localhost. A proxy must send Host: localhost."
            )
        self._check_size(int(headers.get("content-length", 0)))
        # A browser lets any page post a form or plain text here,
        # but JSON only with a consent that is never given.
        if (
            method == "POST"
            and headers.get("content-type", "").partition(";")[0].strip().lower()
            != "application/json"
        ):
            raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(
                413, f"The body is over {self._max_bytes:,} bytes. Split it, or raise --max-bytes."
            )


async def _discard_body(receive: Receive) -> None:
    """Reads the rest of a body, for a limited time, and drops it.

    Many clients read only after sending. Closing on them would show a broken pipe in place of the
    refusal.
    """
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass


def _is_local(host: str, local_name: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", local_name.lower()) or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
