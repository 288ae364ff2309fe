"""Agents' tokens. One that is revoked also loses the calls that it has under way."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web

from ..core.errors import Unauthorized
from ..store import tokens
from ..store.database import Database
from ..store.tokens import Token

_REFUSED = (
    "The token is missing, unknown or revoked. Make one with `hilbot token create NAME`, "
    "and set HILBOT_TOKEN or send `Authorization: Bearer <token>`."
)


class Authentication:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._calls: dict[asyncio.Timeout, str] = {}  # Each call under way, and its token's id.

    @asynccontextmanager
    async def of(self, request: web.Request) -> AsyncIterator[Token]:
        """Raises `Unauthorized` at the start, or soon after the token is revoked."""
        token = await self.check(request)
        call = asyncio.timeout(None)
        try:
            async with call:
                self._calls[call] = token.id
                yield token
        except TimeoutError:
            if call.expired():
                raise Unauthorized(_REFUSED) from None
            raise
        finally:
            self._calls.pop(call, None)

    async def check(self, request: web.Request) -> Token:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        token = None
        if scheme.lower() == "bearer":
            token = await self._database.look_up(partial(tokens.find, secret=secret.strip()))
        if token is None:
            raise Unauthorized(_REFUSED)
        return token

    async def end_revoked_calls(self) -> None:
        """End the calls of tokens that have been revoked, which another process does."""
        if not self._calls:
            return
        revoked = await self._database.read(partial(tokens.revoked_among, ids=set(self._calls.values())))
        for call in [call for call, token_id in self._calls.items() if token_id in revoked]:
            del self._calls[call]
            call.reschedule(0)
