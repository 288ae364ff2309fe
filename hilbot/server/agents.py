"""Serving the agents' routes: the token, the limits on what is sent, and errors as JSON."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from ..core.errors import HTTP_STATUS, HilbotError, InvalidRequest, NotFound, TooLarge, Unauthorized
from ..core.files import MAX_FILE_BYTES, file_too_large
from ..core.protocol import MAX_REQUEST_BYTES
from ..core.wire import MAX_VALUES, check_values, describe
from ..hub.agents import AgentApi
from ..hub.door import off_loop
from ..hub.hub import Hub
from ..store import tokens
from ..store.database import Database
from ..store.tokens import Token
from .routes import ROUTES, Route, WaitOptions

log = logging.getLogger("hilbot")


# Agents' tokens. One that is revoked also loses the calls that it has under way.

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


def agent_routes(hub: Hub, authentication: Authentication) -> list[web.RouteDef]:
    turn = asyncio.Lock()

    async def take_turn() -> None:
        """One call begins in each round of the loop, or a click would be read only after a crowd of them."""
        await turn.acquire()
        try:
            await hub.database.no_click.wait()
        finally:
            asyncio.get_running_loop().call_soon(turn.release)

    def handler_for(route: Route) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            if route.method == "POST":
                await take_turn()
            async with authentication.of(request) as token:
                try:
                    given = route.parameters.model_validate({**request.query, **request.match_info})
                    body = await _body(request, route)
                except ValidationError as error:
                    raise InvalidRequest(describe(error)) from None
                answer = await route.call(
                    AgentApi(hub, token.asker, token.channels, token.person), given, body
                )
            if isinstance(given, WaitOptions) and given.wait:
                await authentication.check(request)  # Or it could hear of a decision made since a revocation.
            if answer is None:
                return web.Response(status=204)
            if isinstance(answer, bytes):
                return web.Response(body=answer, content_type="application/octet-stream")
            return web.Response(text=answer.model_dump_json(), content_type="application/json")

        return handle

    return [web.route(route.method, route.path, handler_for(route)) for route in ROUTES]


async def _body(request: web.Request, route: Route) -> BaseModel | bytes | None:
    if route.body is None or issubclass(route.body, BaseModel):
        content = await _read(request, MAX_REQUEST_BYTES)
        if route.body is None:
            return None
        return await off_loop(content, partial(_parsed, route.body, content))
    try:
        return await _read(request.clone(client_max_size=MAX_FILE_BYTES + 1), MAX_FILE_BYTES)
    except web.HTTPRequestEntityTooLarge:
        raise file_too_large("The file") from None


def _parsed(model: type[BaseModel], content: bytes) -> BaseModel:
    if len(content) > 2 * MAX_VALUES:  # Counting first is quick. Validating a million values is not.
        try:
            sent = from_json(content)
        except ValueError:  # The model says what is wrong.
            sent = None
        try:
            check_values(sent)
        except ValueError as error:
            raise InvalidRequest(f"{error}.") from None
    return model.model_validate_json(content)


async def _read(request: web.Request, limit: int) -> bytes:
    if (request.content_length or 0) > limit:
        raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
    return await request.read()


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except HilbotError as raised:
        error = raised
    except web.HTTPRequestEntityTooLarge:
        error = TooLarge("The body is over 4 MB, which is the limit. Send a summary or a link.")
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed):
        error = NotFound("There is no such route. /openapi.json lists them.")
    except (web.RequestPayloadError, ConnectionError):
        error = InvalidRequest("The body did not arrive whole. Send it again.")
    except Exception:
        log.exception("A call to %s failed", request.match_info.route.resource)
        error = HilbotError("The server failed. Its log has the cause.")
    kind = next(kind for kind in HTTP_STATUS if isinstance(error, kind))
    return web.json_response({"error": {"code": kind.code, "message": str(error)}}, status=HTTP_STATUS[kind])
