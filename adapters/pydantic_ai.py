"""Pydantic AI: approve, deny or edit a deferred tool call in Slack."""

import copy
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from pydantic import ValidationError

from hilbot import ApprovalDenied, Decision, HumanInputTool, Pending, SlackHandler

from . import _shared as shared
from .calls import ClaimedCall, GatedCall

with shared.needs_extra("pydantic-ai", "pydantic-ai-slim"):
    from pydantic_ai import (
        AgentRunResult,
        DeferredToolRequests,
        DeferredToolResults,
        ModelResponse,
        ModelRetry,
        RunContext,
        Tool,
        ToolApproved,
        ToolCallPart,
        ToolDefinition,
        ToolDenied,
    )
    from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler, WrapToolExecuteHandler
    from pydantic_ai.exceptions import ToolFailed

__all__ = ["SlackApprovals", "human_input_tool"]


@dataclass
class SlackApprovals(AbstractCapability[Any]):
    """A capability that asks in Slack about each tool call that requires approval.

    Each conversation gets one Slack thread. Pydantic AI calls the methods.

    Args:
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments. The model is told about an edit.

    Example:
        agent = Agent(model, capabilities=[SlackApprovals(SlackHandler())])

        @agent.tool_plain(requires_approval=True)
        def refund(order: str, amount: int) -> str: ...
    """

    handler: SlackHandler
    _: KW_ONLY
    editable: bool = False
    _claims: dict[str, ClaimedCall] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        shared.check_handler(self.handler)

    @classmethod
    def get_serialization_name(cls) -> None:
        """Return None, because a handler cannot be written in an agent spec."""
        return None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """Return a copy that tracks the approvals of one run."""
        own = copy.copy(self)
        own._claims = {}
        return own

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        """Run the agent, then report each approved call that it never made as failed."""
        try:
            return await handler()
        finally:
            while self._claims:
                await self._claims.popitem()[1].report("The run ended without making the call.")

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """Ask about all of a turn's calls at once, and return their approvals and denials."""
        if not requests.approvals:
            return None
        calls = [(part, self._gated(ctx, part, requests)) for part in requests.approvals]
        try:
            await shared.all_of(call.decide() for _, call in calls)
        except Pending as pending:
            pending.state = list(ctx.messages)
            raise
        results = DeferredToolResults()
        for answered in await shared.all_of(self._answer(ctx, part, call) for part, call in calls):
            results.update(answered)
        return results

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
    ) -> Any:
        """Run a tool and, if it was approved in Slack, report how it ended."""
        async with self._claims.pop(call.tool_call_id, None) or nullcontext():
            return await handler(args)

    def _gated(self, ctx: RunContext[Any], part: ToolCallPart, requests: DeferredToolRequests) -> GatedCall:
        tool = ctx.tool_manager and ctx.tool_manager.get_tool_def(part.tool_name)
        parameters = set(tool.parameters_json_schema.get("properties", {})) if tool else set()
        # As validated, they hold the defaults, and what a hook has rewritten.
        shown = requests.validated_args.get(part.tool_call_id, part.args_as_dict())
        match list(shown.items()):
            case [(name, dict(fields))] if name not in parameters:
                shown = fields  # A tool whose one parameter is a model takes that model's fields.
        reason = requests.metadata.get(part.tool_call_id, {}).get("reason")
        return GatedCall(
            _handler_for(ctx, self.handler),
            part.tool_name,
            shown,
            _key(ctx, "approval", part.tool_call_id),
            reason=None if reason is None else str(reason),
            editable=self.editable and set(shown) <= parameters,  # Aliases would take no edit back.
            schema=tool.parameters_json_schema if tool else None,
        )

    async def _answer(self, ctx: RunContext[Any], part: ToolCallPart, call: GatedCall) -> DeferredToolResults:
        def edited(claimed: ClaimedCall) -> dict[str, Any]:
            return part.args_as_dict() | claimed.changes

        try:  # Left to check an edit itself, Pydantic AI would blame the model.
            claimed = await call.claim(
                lambda claimed: _problem_with(ctx, replace(part, args=edited(claimed)))
            )
        except ApprovalDenied as denial:
            return _results(part, ToolDenied(str(denial)), denial.decision)
        self._claims[part.tool_call_id] = claimed
        if claimed.notice:  # The history keeps the model's own arguments, so it has to be told.
            ctx.enqueue(claimed.notice)
        approval = ToolApproved(override_args=edited(claimed) if claimed.decision.edited else None)
        return _results(part, approval, claimed.decision)


def human_input_tool(handler: SlackHandler) -> Tool[Any]:
    """Make the `human_input` tool, with which the model asks a person a question.

    The question goes to the conversation's thread.

    Args:
        handler: The handler that asks in Slack.

    Example:
        agent = Agent(model, tools=[human_input_tool(SlackHandler())])
    """
    shared.check_handler(handler)
    spec = HumanInputTool(handler=handler)

    async def ask(ctx: RunContext[Any], /, prompt: Any = None, choices: Any = None, **_: Any) -> str:
        key = _key(ctx, "question", ctx.tool_call_id)
        return await shared.human_input(_handler_for(ctx, handler), prompt, choices, key)

    return Tool.from_schema(ask, spec.name, spec.description, spec.parameters, takes_ctx=True)


def _handler_for(ctx: RunContext[Any], handler: SlackHandler) -> SlackHandler:
    # Not `run_id`, which changes when a saved history is resumed.
    return handler.for_run(shared.name_from(ctx.conversation_id)) if ctx.conversation_id else handler


def _key(ctx: RunContext[Any], kind: str, call_id: str | None) -> str:
    # Some providers number their calls afresh in each turn, so the turn is part of the name.
    turns = [message.timestamp.timestamp() for message in ctx.messages if isinstance(message, ModelResponse)]
    return shared.name_from(kind, shared.digest(ctx.conversation_id, len(turns), turns[-1:]), call_id)


async def _problem_with(ctx: RunContext[Any], edited: ToolCallPart) -> str | None:
    assert ctx.tool_manager is not None
    try:
        await ctx.tool_manager.validate_tool_call(edited, approved=True, wrap_validation_errors=False)
    except ValidationError as error:
        return shared.findings(error)
    except (ModelRetry, ToolFailed) as error:
        return error.message
    return None


def _results(
    part: ToolCallPart, answer: ToolApproved | ToolDenied, decision: Decision[Any]
) -> DeferredToolResults:
    people = {part.tool_call_id: ", ".join(decision.by)} if decision.by else {}
    return DeferredToolResults(approvals={part.tool_call_id: answer}, answered_by=people)
