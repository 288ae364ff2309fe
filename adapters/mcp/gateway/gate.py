"""One client's tool calls: each is decided, forwarded once, and reported."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import anyio
from jsonschema import Draft202012Validator
from jsonschema.validators import extend, validator_for
from mcp import types
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError
from referencing import Registry

from hilbot import ApprovalDenied, HilbotError, RunStopped, SlackHandler

from ..._shared import why_stopped, with_defaults
from ...calls import ClaimedCall, GatedCall
from ..waiting import WaitingRoom
from .notices import with_notice
from .upstream import GONE, Json, Upstream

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
_UNANSWERED = "The server asked the client for input, and got none."
_ANSWER_SECONDS = 600.0


@dataclass(frozen=True)
class _Approved:
    """A call that has been claimed. From 2026-07-28 on, its server may ask for input and be called again."""

    upstream: Upstream
    tool: Json
    arguments: Json
    claimed: ClaimedCall
    state: str | None = None  # The server's `requestState`.
    since: float = field(default_factory=time.monotonic)


class Gate:
    def __init__(self, handler: SlackHandler, *, editable: bool, wait: float | None) -> None:
        self._handler = handler
        self._editable = editable
        self._room = WaitingRoom(handler, wait, take_over_after=TAKE_OVER_SECONDS)
        self._unreported: set[ClaimedCall] = set()
        self._awaiting_input: dict[str, _Approved] = {}

    async def call(
        self, upstream: Upstream, params: Json, progress: Progress, waiting: anyio.CancelScope | None = None
    ) -> Json:
        """Cancelling `waiting` ends the wait for a decision, but not a call that has been forwarded."""
        name, given, meta = params.get("name"), params.get("arguments"), params.get("_meta", {})
        if not isinstance(name, str) or not isinstance(given := {} if given is None else given, dict):
            raise MCPError(types.INVALID_PARAMS, "A tool call needs a name, and an object as its arguments.")
        await self._give_up_on_input()
        sent, claimed = {"_meta": meta}, None  # Nothing else that the client sent goes on unseen.
        try:
            if approved := self._awaiting_input.pop(str(params.get("requestState")), None):
                await self._check_not_stopped(approved)
                more = {"requestState": approved.state, "inputResponses": params.get("inputResponses")}
                sent |= {key: value for key, value in more.items() if value is not None}
            elif tool := await upstream.tool(name, meta):
                schema = tool.get("inputSchema") or {}
                shown = with_fitting_defaults(given, schema)
                with waiting or anyio.CancelScope():
                    claimed = await self._room.decision(
                        lambda key: GatedCall(
                            self._handler, name, shown, key, editable=self._editable, schema=schema
                        ).claim(),
                        (name, shown),
                        "",
                        progress.while_waiting,
                    )
                if claimed is None:
                    return _error(_PENDING.format(name))
                approved = _Approved(upstream, tool, as_sent(shown, given) | claimed.changes, claimed)
            else:
                return _error(f"There is no tool named {name}. List the tools again.")
        except ApprovalDenied as denial:
            return _error(str(denial))
        except RunStopped as stop:
            return _error(f"{name} did not run. {why_stopped(stop)}")
        except (HilbotError, MCPError) as error:
            return _error(f"{name} did not run. {error}")
        notice = approved.claimed.notice
        try:
            result = await self._forward(approved, sent, progress)
        except MCPError as error:  # People's notes are handed over only once.
            raise MCPError(error.code, f"{error.message}\n{notice}".strip(), error.data) from None
        if not _asks_for_input(result):
            return with_notice(result, notice)
        # The client gets a ticket for one answer, so it can neither repeat the call nor change it.
        ticket, state = secrets.token_urlsafe(), result.get("requestState")
        self._awaiting_input[ticket] = replace(approved, state=state, since=time.monotonic())
        return result | {"requestState": ticket}

    async def close(self) -> None:
        """Withdraw open cards, and record calls under way while the hub can still be told."""
        reports = [self._report(claimed, _ENDED, unknown=True) for claimed in self._unreported]
        await asyncio.gather(self._room.close(), *reports)

    async def _give_up_on_input(self) -> None:
        for ticket, approved in list(self._awaiting_input.items()):
            if time.monotonic() - approved.since > _ANSWER_SECONDS and ticket in self._awaiting_input:
                del self._awaiting_input[ticket]
                await self._report(approved.claimed, _UNANSWERED, unknown=True)

    async def _check_not_stopped(self, approved: _Approved) -> None:
        try:
            await self._handler.raise_if_stopped()
        except RunStopped:
            await self._report(approved.claimed, "The run was stopped during the call.", unknown=True)
            raise

    async def _report(
        self, claimed: ClaimedCall, error: Exception | str | None, *, unknown: bool = False
    ) -> None:
        if claimed in self._unreported:
            self._unreported.remove(claimed)
            await claimed.report(error, unknown=unknown)

    async def _forward(self, approved: _Approved, sent: Json, progress: Progress) -> Json:
        upstream, claimed, name, link = approved.upstream, approved.claimed, approved.tool["name"], None
        call = sent | {"name": name, "arguments": approved.arguments}
        options: CallOptions = {}
        if "progressToken" in sent["_meta"]:
            options["on_progress"] = progress.from_upstream
        self._unreported.add(claimed)
        try:
            # If the server went while people decided, the call surely never ran.
            await upstream.tool(name, sent["_meta"], fresh=bool(claimed.decision.by))
            link = await upstream.link()
            result = await upstream.send(link, "tools/call", call, options)
            failure = _text_of(result) if result.get("isError") else None
        except asyncio.CancelledError:
            with anyio.CancelScope(shield=True):
                why = _CANCELLED if link else "The client gave up, so the call was not forwarded."
                await self._report(claimed, why, unknown=link is not None)
            raise
        except Exception as error:
            if link is None:
                await self._report(claimed, f"It was not forwarded. {error}")
                return _error(f"{name} did not run. {error}")
            if isinstance(error, MCPError) and not isinstance(error, GONE):
                await self._report(claimed, error.message)
                raise
            await self._report(claimed, error, unknown=True)
            if isinstance(error, GONE):
                return _error(_MAY_HAVE_RUN.format(name))
            return _error(f"{name} may have run, but the gateway could not use its answer: {error}")
        if not _asks_for_input(result):
            await self._report(claimed, failure)
        return result


def _asks_for_input(result: Json) -> bool:
    return result.get("resultType") == "input_required"


def _error(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}


def _text_of(result: Json) -> str:
    texts = [block["text"] for block in result.get("content") or () if block.get("type") == "text"]
    return "\n".join(texts) or "The tool reported an error."
