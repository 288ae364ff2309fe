"""Google's Agent Development Kit: approve, reject or edit in Slack each call that requires confirmation."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import PrivateAttr

from hilbot import ApprovalDenied, HumanInputTool, InvalidRequest, RunStopped, SlackHandler

from . import _shared as shared
from .calls import ClaimedCall, GatedCall, stoppable

with shared.needs_extra("google-adk", "google-adk"):
    from google.adk.agents.callback_context import CallbackContext
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.events import Event
    from google.adk.plugins import BasePlugin
    from google.adk.tools import AgentTool, BaseTool, ToolContext
    from google.adk.tools.tool_confirmation import ToolConfirmation
    from google.genai.types import FunctionDeclaration

__all__ = ["SlackApprovals", "human_input_tool", "stoppable"]

# ADK never stores `temp:` state, and hands it on to the new session in which an `AgentTool` runs.
_PARENT_RUN = "temp:hilbot_run"


class _Confirmation(ToolConfirmation):
    """Callbacks that come after the plugin can change a call or answer it, so this is judged when read."""

    _holds: Callable[[], bool] = PrivateAttr()

    def __getattribute__(self, name: str) -> Any:
        return self._holds() if name == "confirmed" else super().__getattribute__(name)


@dataclass
class _Release:
    claimed: ClaimedCall
    context: ToolContext
    arguments: dict[str, Any]  # The very dict that ADK will call the tool with.
    approved: dict[str, Any]
    why_not_run: str | None

    def holds(self) -> bool:
        unchanged = self.arguments == self.approved
        self.why_not_run = None if unchanged else "A callback changed the arguments after the approval."
        return unchanged


class SlackApprovals(BasePlugin):
    """A plugin that asks in Slack about each tool call that requires confirmation.

    Each session gets one Slack thread. ADK calls the methods.

    Args:
        handler: The handler that asks in Slack.
        editable: Whether approvers may edit the arguments. The model is told about an edit.

    Example:
        agent = LlmAgent(name="support", model=model, tools=[FunctionTool(refund, require_confirmation=True)])
        app = App(name="shop", root_agent=agent, plugins=[SlackApprovals(SlackHandler())])
    """

    def __init__(self, handler: SlackHandler, *, editable: bool = False) -> None:
        _check(handler)
        super().__init__(name="hilbot")
        self._handler, self._editable = handler, editable
        self._released: dict[int, _Release] = {}  # By the id of the call's context.
        self._notices: dict[str, dict[str | None, str]] = {}  # By invocation, and then by call.
        self._stops: dict[str, RunStopped] = {}  # By invocation.

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        """Wait for an approval, or answer in the tool's place with why there is none."""
        if isinstance(tool, AgentTool):
            tool_context.state[_PARENT_RUN] = _run_of(tool_context)
        if not await tool.check_require_confirmation(tool_args, tool_context):
            return None
        if tool_context.tool_confirmation and not tool_context.tool_confirmation.confirmed:
            return {"error": f"{tool.name} did not run: the user rejected it."}
        schema = _schema_of(tool)
        call = GatedCall(
            self._handler.for_run(_run_of(tool_context)),
            tool.name,
            shared.with_defaults(tool_args, schema),
            _key(tool_context, "approval"),
            editable=self._editable,
            schema=schema or None,
        )
        try:
            claimed = await call.claim()
        except ApprovalDenied as denial:
            return {"error": str(denial)}
        tool_args.update(claimed.changes)
        release = _Release(claimed, tool_context, tool_args, copy.deepcopy(tool_args), None)
        self._released[id(tool_context)] = release
        if await tool.check_require_confirmation(tool_args, tool_context):  # An edit may have ended the need.
            release.why_not_run = "A callback answered in the tool's place."
        confirmation = _Confirmation(confirmed=True)
        confirmation._holds = release.holds
        tool_context.tool_confirmation = confirmation
        if claimed.notice:
            notices = self._notices.setdefault(tool_context.invocation_id, {})
            notices[tool_context.function_call_id] = claimed.notice
        return None

    async def after_tool_callback(self, *, tool_context: ToolContext, result: Any, **_: Any) -> None:
        """Report how an approved call ended. By ADK's custom, and MCP's, a result may hold an error."""
        if release := self._released.pop(id(tool_context), None):
            await release.claimed.report(release.why_not_run or _error_in(result))

    async def on_tool_error_callback(self, *, tool_context: ToolContext, error: Exception, **_: Any) -> None:
        """Report a failed call, and remember a stop, which a later callback may turn into a result."""
        if release := self._released.pop(id(tool_context), None):
            await release.claimed.report(error)
        try:
            with stoppable():
                raise error
        except RunStopped as stop:
            self._stops[tool_context.invocation_id] = stop
        except BaseException:
            return

    async def before_model_callback(self, *, callback_context: CallbackContext, **_: Any) -> None:
        """End a run that has been stopped."""
        if stop := self._stops.get(callback_context.invocation_id):
            raise stop

    async def on_event_callback(self, *, invocation_context: InvocationContext, event: Event) -> None:
        """Add edits and notes to results. Returned from `after_tool_callback`, they would skip others'."""
        notices = self._notices.get(invocation_context.invocation_id, {})
        for part in event.get_function_responses():
            if notice := notices.pop(part.id, None):
                part.response = {**(part.response or {}), "approval_note": notice}

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        """Account for the approved calls whose end was not seen."""
        invocation = invocation_context.invocation_id
        self._notices.pop(invocation, None)
        self._stops.pop(invocation, None)
        for name, release in list(self._released.items()):
            if release.context.invocation_id == invocation and self._released.pop(name, None):
                await release.claimed.report("ADK did not say how the call ended.", unknown=True)

    async def on_run_error_callback(self, *, invocation_context: InvocationContext, **_: Any) -> None:
        """Do the same after an error."""
        await self.after_run_callback(invocation_context=invocation_context)


class _HumanInput(BaseTool):
    def __init__(self, handler: SlackHandler) -> None:
        self._handler, self._spec = handler, HumanInputTool(handler=handler)
        super().__init__(name=self._spec.name, description=self._spec.description)

    def _get_declaration(self) -> FunctionDeclaration:
        return FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._spec.parameters
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> str:
        handler, key = self._handler.for_run(_run_of(tool_context)), _key(tool_context, "question")
        return await shared.human_input(handler, args.get("prompt"), args.get("choices"), key)


def human_input_tool(handler: SlackHandler) -> BaseTool:
    """Make the `human_input` tool, with which the model asks a person a question in the session's thread.

    Args:
        handler: The handler that asks in Slack.

    Example:
        agent = LlmAgent(name="support", model=model, tools=[human_input_tool(SlackHandler())])
    """
    _check(handler)
    return _HumanInput(handler)


def _check(handler: SlackHandler) -> None:
    shared.check_handler(handler)
    if not handler.wait:
        raise InvalidRequest(
            "ADK does not come back to a call that raised Pending. Use a handler with wait=True."
        )


def _run_of(context: ToolContext) -> str:
    # Two users' sessions can have the same id.
    return context.state.get(_PARENT_RUN) or shared.name_from(context.user_id, context.session.id)


def _key(context: ToolContext, kind: str) -> str | None:
    """Only a resumable app comes back to a call. With no key, a cancelled run withdraws its cards."""
    if context.get_invocation_context().is_resumable:
        for event in reversed(context.session.events):  # Some providers number calls afresh in each turn.
            if any(call.id == context.function_call_id for call in event.get_function_calls()):
                return shared.name_from(kind, event.id, context.function_call_id)
    return None


def _schema_of(tool: BaseTool) -> dict[str, Any]:
    declaration = tool._get_declaration()
    if declaration is None:
        return {}
    if declaration.parameters_json_schema is None and declaration.parameters:
        return dict(
            declaration.parameters.json_schema.model_dump(mode="json", by_alias=True, exclude_none=True)
        )
    return dict(declaration.parameters_json_schema or {})


def _error_in(result: object) -> str | None:
    match result:
        case {"error": error} if error:
            return str(error)
        case {"isError": True} | {"is_error": True} | {"status": "error"}:
            return str(result)
    return None
