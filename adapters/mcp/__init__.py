"""An MCP server through which any client's model can ask a person. `hilbot mcp` serves it over stdio."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from importlib.metadata import version
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from hilbot import (
    ApprovalDenied,
    Decision,
    HilbotError,
    HumanInputTool,
    InvalidRequest,
    RunStopped,
    SlackHandler,
)

from .._shared import (
    answer_for_model,
    check_handler,
    needs_extra,
    why_no_answer,
    why_not_run,
    why_stopped,
    with_notes,
)
from ..calls import GatedCall
from .waiting import WaitingRoom

with needs_extra("mcp", "mcp"):
    import anyio
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

__all__ = ["create_server"]

_CLOSING_SECONDS = 5
_COME_BACK = "If the call times out, repeat it with the same arguments: that waits on the same request."
_PENDING = "Nobody has decided yet. Call this tool again with the same arguments to keep waiting."
_APPROVAL = (
    "Ask a human to approve an action, before you take it. Go ahead only if `approved` is true, "
    "only once, and only with the `arguments` that come back."
)

# Optional text is "" and not None, since the SDK reads a string as JSON wherever another type is allowed.
_Key = Annotated[
    str, Field(description="Rarely needed. A call with a key that was used before rejoins that request.")
]


class Approval(BaseModel):
    approved: bool = False
    outcome: Literal["approved", "rejected", "timed_out", "withdrawn", "pending"]
    message: str
    arguments: dict[str, Any] | None = Field(default=None, description="As approved, so after any edit.")
    by: list[str] = Field(default=[], description="The Slack ids of those who decided.")
    permalink: str | None = None


def create_server(
    handler: SlackHandler, *, editable: bool = False, wait: float | timedelta | None = None
) -> MCPServer[None]:
    """Make an MCP server for one client, with the tools `human_input` and `request_approval`.

    Args:
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments.
        wait: How long a call waits before it answers that the request is pending, in seconds or as a
            timedelta. Set it for clients that give up on slow calls. By default, a call waits for the
            decision.

    Example:
        await create_server(SlackHandler(), wait=50).run_stdio_async()
    """
    check_handler(handler)
    seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
    if seconds is not None and not seconds > 0:
        raise InvalidRequest(f"wait must be a positive number of seconds or a timedelta, not {wait!r}.")
    room = WaitingRoom(handler, seconds)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.move_on_after(_CLOSING_SECONDS, shield=True):
                await room.close()

    server = MCPServer("hilbot", version=version("hilbot"), lifespan=lifespan, log_level=None)

    @server.tool(description=f"{HumanInputTool.description} {_COME_BACK}", structured_output=False)
    async def human_input(
        context: Context[None, Any],
        prompt: Annotated[str, Field(description="The question, with what is needed to answer it.")],
        choices: Annotated[
            list[str] | None, Field(description="Answers to pick from. Leave this out for free text.")
        ] = None,
        key: _Key = "",
    ) -> str:
        with _errors_for_the_model():
            decision = await room.decision(
                lambda key: handler.ask(prompt, choices, key=key),
                ("question", prompt, choices or []),
                key,
                context.report_progress,
            )
        if decision is None or decision.outcome != "answered":
            raise ToolError(_PENDING if decision is None else why_no_answer(decision))
        return await answer_for_model(decision)

    @server.tool(description=f"{_APPROVAL} {_COME_BACK}")
    async def request_approval(
        context: Context[None, Any],
        action: Annotated[str, Field(description="What is to be done, in one line, such as delete_bucket.")],
        arguments: Annotated[dict[str, Any] | None, Field(description="All that it is done with.")] = None,
        reason: Annotated[str, Field(description="Why, for the person who decides.")] = "",
        key: _Key = "",
    ) -> Approval:
        proposed = arguments or {}
        with _errors_for_the_model():
            decision = await room.decision(
                lambda key: GatedCall(
                    handler, action, proposed, key, reason=reason or None, editable=editable
                ).authorize(),
                ("approval", action, proposed, reason),
                key,
                context.report_progress,
            )
        if decision is None:
            return Approval(outcome="pending", message=_PENDING)
        return _approval(action, decision)

    return server


def _approval(action: str, decision: Decision[Any]) -> Approval:
    if not decision.approved:
        message = why_not_run(action, decision)
    elif decision.edited:
        message = f"A person edited the arguments and then approved {action}. Use `arguments`, not your own."
    elif decision.source in ("rule", "grant"):
        message = f"The {decision.source} “{decision.rule}” allows {action}, so nobody was asked."
    else:
        message = f"A person approved {action}."
    if decision.approved and decision.comment:
        message += f" Their note: {decision.comment}"
    return Approval.model_validate(
        {
            "approved": decision.approved,
            "outcome": decision.outcome,
            "message": with_notes(message, decision) if decision.approved else message,
            "arguments": decision.arguments if decision.approved else None,
            "by": decision.by,
            "permalink": decision.permalink,
        }
    )


@contextmanager
def _errors_for_the_model() -> Iterator[None]:
    """The SDK hides the text of any error but its own."""
    try:
        yield
    except ApprovalDenied as denial:
        raise ToolError(str(denial)) from denial
    except RunStopped as stop:
        raise ToolError(why_stopped(stop)) from stop
    except HilbotError as error:
        raise ToolError(f"hilbot could not get a decision. {error}") from error
