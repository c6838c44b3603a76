"""Limits on the rate and the size of requests."""

import math
import time

from fastapi import HTTPException
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_JSON_BYTES = 64 << 10
MAX_SAMPLE_BYTES = 16 << 20
_WITH_SHEETS = ("report", "shares", "compare", "regression")  # routes that take checked sheets


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._limit = RateLimitItemPerMinute(per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def count(self, who: str) -> None:
        if not self._limiter.hit(self._limit, who):
            reset_at = self._limiter.get_window_stats(self._limit, who).reset_time
            seconds = max(1, math.ceil(reset_at - time.time()))
            raise HTTPException(
                429,
                f"The limit is {self._limit.amount:,} requests a minute. Wait {seconds} s.",
                headers={"Retry-After": str(seconds)},
            )


class SizeLimit:
    """Refuses a body that is too large, by its Content-Length or by the bytes received."""

    def __init__(self, app: ASGIApp, max_upload_bytes: int) -> None:
        self._app = app
        self._limits = {
            "posts": max_upload_bytes,
            "preview": max_upload_bytes,
            **dict.fromkeys((*_WITH_SHEETS, "sheets", "adaptations"), MAX_SAMPLE_BYTES),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        route = scope["path"].rpartition("/")[2]
        limit = self._limits.get(route, MAX_JSON_BYTES)
        advice = " Compress it, or send it in parts." if route == "posts" else ""
        refusal = HTTPException(413, f"The request is larger than {limit:,} bytes.{advice}")
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def counted() -> Message:
            nonlocal received
            if declared > limit:
                raise refusal
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        return await self._app(scope, counted, send)
