"""One client's tool calls: each is decided, forwarded once, and reported."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any

import anyio
from jsonschema import Draft202012Validator
from jsonschema.validators import extend, validator_for
from mcp import types
from mcp.shared.exceptions import MCPError
from referencing import Registry

from hilbot import ApprovalDenied, HilbotError, RunStopped, SlackHandler

from ..._shared import digest, why_stopped, with_defaults
from ...calls import ClaimedCall, GatedCall
from ..waiting import WaitingRoom
from .upstream import GONE, Upstream

# A tool's defaults go on the card and to the server, so that what runs is what was shown.


def with_fitting_defaults(given: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out a default that would make a good call bad, as when only one of two arguments may be set."""
    if not isinstance(schema.get("properties"), Mapping):  # Some servers send null or [].
        return dict(given)
    whole = with_defaults(given, schema)
    if len(whole) == len(given) or _fits(whole, given, schema) or not _fits(given, given, schema):
        return whole
    kept = dict(given)
    for name, value in whole.items():
        if _fits(kept | {name: value}, given, schema):
            kept[name] = value
    return kept


def as_sent(shown: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A default of null often breaks its own schema, and leaving it out means the same."""
    return {name: value for name, value in shown.items() if name in given or value is not None}


def _fits(shown: Mapping[str, Any], given: Mapping[str, Any], schema: Mapping[str, Any]) -> bool:
    try:
        # With an empty registry, a `$ref` is never fetched.
        validator = _checker(validator_for(schema, Draft202012Validator))(schema, registry=Registry())
        return bool(validator.is_valid(as_sent(shown, given)))
    except Exception:  # A broken schema can raise anything, and says nothing against a default.
        return True


@cache
def _checker(dialect: Any) -> Any:
    def pattern(validator: Any, regex: str, value: object, schema: Mapping[str, Any]) -> Any:
        """Only for defaults. On the model's text, a slow pattern could hold up every client."""
        if value == schema.get("default"):
            yield from dialect.VALIDATORS["pattern"](validator, regex, value, schema)

    return extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]


# A call's progress, first while it waits for a person and then from the upstream server.

Report = Callable[[float, float | None, str | None], Awaitable[None]]

_QUIET_SECONDS = 1.0  # A call that a rule allows has waited for nobody.


class Progress:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._waited = 0.0

    async def while_waiting(self, seconds: float, total: None, message: str) -> None:
        if seconds >= _QUIET_SECONDS:
            self._waited = seconds + 1
            await self._report(seconds, total, message)

    async def from_upstream(self, progress: float, total: float | None, message: str | None) -> None:
        # MCP has progress only rise, so the server's count goes on from that of the wait.
        await self._report(self._waited + progress, total and self._waited + total, message)


# One client's tool calls: each is decided, forwarded once as approved, and recorded.

# Parallel calls come together, so the same call this much later is a client that gave up without a word.
TAKE_OVER_SECONDS = 3.0

_PENDING = "{} has not run: nobody has decided yet. Make the same call again to keep waiting."
_MAY_HAVE_RUN = "{} may have run: the connection to its server was lost. Check before you call it again."
_CANCELLED = "The client cancelled the call after it had been forwarded."
_ENDED = "The gateway ended during the call."


class Gate:
    def __init__(
        self, upstream: Upstream, handler: SlackHandler, *, editable: bool, wait: float | None
    ) -> None:
        self._upstream = upstream
        self._handler = handler
        self._editable = editable
        self._room = WaitingRoom(handler, wait, take_over_after=TAKE_OVER_SECONDS)
        self._unreported: set[ClaimedCall] = set()

    async def call(
        self, name: str, given: dict[str, Any], progress: Progress, waiting: anyio.CancelScope | None = None
    ) -> types.CallToolResult:
        """Cancelling `waiting` ends the wait for a decision, but not a call that has been forwarded."""
        claimed = None
        try:
            if (tool := await self._upstream.tool(name)) is None:
                return _error(f"There is no tool named {name}. List the tools again.")
            shown = with_fitting_defaults(given, tool.input_schema)
            with waiting or anyio.CancelScope():
                claimed = await self._room.decision(
                    lambda key: GatedCall(
                        self._handler, name, shown, key, editable=self._editable, schema=tool.input_schema
                    ).claim(),
                    digest(name, shown),
                    "",
                    progress.while_waiting,
                )
        except ApprovalDenied as denial:
            return _error(str(denial))
        except RunStopped as stop:
            return _error(f"{name} did not run. {why_stopped(stop)}")
        except (HilbotError, MCPError) as error:
            return _error(f"{name} did not run. {error}")
        if claimed is None:
            return _error(_PENDING.format(name))
        notice = claimed.notice
        try:
            result = await self._forward(name, as_sent(shown, given) | claimed.changes, claimed, progress)
        except MCPError as error:  # People's notes are handed over only once.
            raise MCPError(error.code, f"{error.message}\n{notice}".strip(), error.data) from None
        if notice:
            result.content.append(types.TextContent(text=notice))
        return result

    async def close(self) -> None:
        """Withdraw open cards, and record calls under way while the hub can still be told."""
        reports = [self._report(claimed, _ENDED, unknown=True) for claimed in self._unreported]
        await asyncio.gather(self._room.close(), *reports)

    async def _report(
        self, claimed: ClaimedCall, error: Exception | str | None, *, unknown: bool = False
    ) -> None:
        if claimed in self._unreported:
            self._unreported.remove(claimed)
            await claimed.report(error, unknown=unknown)

    async def _forward(
        self, name: str, arguments: dict[str, Any], claimed: ClaimedCall, progress: Progress
    ) -> types.CallToolResult:
        client = None
        self._unreported.add(claimed)
        try:
            if claimed.decision.by:  # If the server went while people decided, the call surely never ran.
                await self._upstream.tool(name, fresh=True)
            client = await self._upstream.client()
            # The client's own `call_tool` may send a call again, and an approval is for one.
            result = await client.session.call_tool(name, arguments, progress_callback=progress.from_upstream)
        except asyncio.CancelledError:
            with anyio.CancelScope(shield=True):
                why = _CANCELLED if client else "The client gave up, so the call was not forwarded."
                await self._report(claimed, why, unknown=client is not None)
            raise
        except Exception as error:
            if client is None:
                await self._report(claimed, f"It was not forwarded. {error}")
                return _error(f"{name} did not run. {error}")
            if isinstance(error, MCPError) and not isinstance(error, GONE):
                await self._report(claimed, error.message)
                raise
            await self._report(claimed, error, unknown=True)
            if isinstance(error, GONE):
                await self._upstream.drop(client)
                return _error(_MAY_HAVE_RUN.format(name))
            return _error(f"{name} may have run, but the gateway could not use its answer: {error}")
        await self._report(claimed, _text_of(result) if result.is_error else None)
        return result


def _error(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)


def _text_of(result: types.CallToolResult) -> str:
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    return "\n".join(texts) or "The tool reported an error."
