"""`require_approval`: a function that runs only once a person has approved the call."""

import functools
import inspect
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, cast

from ..core.decision import Decision, Outcome
from ..core.durations import seconds
from ..core.errors import ApprovalDenied, InputTimeout, InvalidRequest, RunStopped
from ..core.kinds.approval import Approval
from ..core.masking import visible
from ..core.policy import Policy
from ..core.replies import parse_reply
from ..core.wire import new_id
from .blocking import is_async, run_blocking
from .context import leaving_notes
from .files import text_only
from .handlers import HumanInputHandler, check_handler, input_within
from .outcomes import ClaimedDecision
from .parameters import BoundCall, DeclaredTypes, Names, Parameters, names_in
from .slack_handler import SlackHandler
from .snapshot import Patch, Snapshot, Tiers

F = TypeVar("F", bound=Callable[..., Any])

_DENIALS = {
    "rejected": "it was rejected",
    "timed_out": "the request for approval timed out with no answer",
    "withdrawn": "the request for approval was withdrawn",
}


def require_approval(
    handler: HumanInputHandler,
    *,
    policy: Policy | Callable[..., Policy | None] | None = None,
    when: bool | Callable[..., object] | None = None,
    key: str | Callable[..., str | None] | None = None,
    reason: str | Callable[..., str | None] | None = None,
    timeout: float | timedelta | None = None,
    editable: bool = False,
    omit: Names = (),
    reveal: Names = (),
    action: str | None = None,
) -> Callable[[F], F]:
    """Ask before each call, and run what was approved, once. Anything else raises `ApprovalDenied`.

    `policy`, `when`, `key` and `reason` may be functions of the call's arguments.

    Args:
        handler: How to reach the person.
        policy: Who may decide. It needs a `SlackHandler`. If an edit changes what a function gives,
            the edited call is asked again under that policy.
        when: Ask only if this is true. Other calls run at once, unless their run is stopped.
        key: Names the call in its run, so that a restarted agent rejoins its card and never runs it twice.
        reason: Why the call is wanted, in Markdown.
        timeout: Seconds, or a timedelta, after which the call is denied.
        editable: Let the person change the arguments.
        omit: Parameters that reach the function untouched and unseen. The card gives only their names.
            A framework's context, such as `RunContext`, is omitted without being named here.
        reveal: Arguments that are no secrets, and so are never masked.
        action: The call's name on cards, in rules and in the audit. By default, the function's name. Give it
            for a method that many tools share, such as `_run`.

    Example:
        @require_approval(human, when=lambda amount: amount > 50)
        def refund(order: str, amount: float) -> None: ...
    """
    check_handler(handler)
    if policy is not None and not isinstance(handler, SlackHandler):
        raise InvalidRequest(
            f"{type(handler).__name__} cannot tell who answers, so it cannot enforce a policy. "
            "Use a SlackHandler, or leave the policy out."
        )
    if any(map(is_async, (policy, when, key, reason))):
        raise InvalidRequest("policy, when, key and reason cannot be async. Give plain functions.")
    omitted, revealed = names_in("omit", omit), names_in("reveal", reveal)
    if action is not None and not (isinstance(action, str) and action.strip()):
        raise InvalidRequest('action must be a name, such as "refund". Leave it out to use the function\'s.')
    guard = _Guard(handler, policy, when, key, reason, seconds(timeout), editable, omitted, revealed, action)
    return guard.decorate


@dataclass(frozen=True)
class _Guard:
    handler: HumanInputHandler
    policy: Policy | Callable[..., Policy | None] | None
    when: object
    key: object
    reason: object
    timeout: float | None
    editable: bool
    omitted: frozenset[str]
    revealed: frozenset[str]
    action: str | None

    def decorate(self, function: F) -> F:
        if isinstance(function, staticmethod | classmethod):
            return cast(F, type(function)(self.decorate(function.__func__)))
        named = function.func if isinstance(function, functools.partial) else function
        action = self.action or getattr(named, "__name__", type(named).__name__)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InvalidRequest(
                f"{action} is a generator, so its work would happen after the approved call had returned. "
                "Guard a plain function that does the work."
            )
        parameters = Parameters.of(function, self.omitted, self.revealed)
        types = DeclaredTypes(function, parameters.omitted)

        @functools.wraps(function)
        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            call = BoundCall(parameters, args, kwargs)
            if not self._applies(call):
                await self._refuse_if_stopped(action)
                return await function(*args, **kwargs)
            decision = await self._authorize(action, call, types)
            return await self._finish(decision, lambda: call.run(function, decision.arguments or {}))

        @functools.wraps(function)
        def guarded_sync(*args: Any, **kwargs: Any) -> Any:
            call = BoundCall(parameters, args, kwargs)
            if not self._applies(call):
                run_blocking(self._refuse_if_stopped(action))
                return function(*args, **kwargs)
            decision = run_blocking(self._authorize(action, call, types))
            try:
                result = call.run(function, decision.arguments or {})
            except BaseException as error:
                run_blocking(self._report(decision, error))
                raise
            if inspect.iscoroutine(result):  # An async function under a sync decorator has yet to run.
                return self._finish(decision, lambda: result)
            run_blocking(self._report(decision))
            return result

        return cast(F, guarded_async if is_async(function) else guarded_sync)

    def _applies(self, call: BoundCall) -> bool:
        return self.when is None or bool(call.evaluate(self.when))

    async def _refuse_if_stopped(self, action: str) -> None:
        try:
            if isinstance(self.handler, SlackHandler):
                await self.handler.raise_if_stopped()
        except RunStopped as stop:
            raise _denial(action, _made_here("rejected", stop.reason or None, source="stop")) from None

    async def _authorize(self, action: str, call: BoundCall, types: DeclaredTypes) -> Decision[Any]:
        reason = call.evaluate(self.reason)
        if isinstance(self.handler, SlackHandler):
            with text_only(), leaving_notes():
                decision = await self.handler.authorize(
                    action,
                    call.arguments,
                    reason=reason,
                    editable=self.editable,
                    schema=types.schema if self.editable else None,
                    timeout=self.timeout,
                    key=call.evaluate(self.key),
                    policy=self._policy_for(action, call, types, self.handler.policy),
                )
        else:
            decision = await self._ask_in_words(action, Snapshot(call.arguments), reason)
        if not decision.approved:
            raise _denial(action, decision)
        return await self._as_declared(action, decision, types)

    def _policy_for(
        self, action: str, call: BoundCall, types: DeclaredTypes, default: Policy | None
    ) -> Policy | Tiers | None:
        if not callable(self.policy):
            return self.policy
        snapshot = Snapshot(call.arguments)

        def policy_after(patch: Patch) -> Policy | None:
            arguments = snapshot.patched(patch)
            with suppress(ValueError):  # An edit that the function does not take is refused later.
                arguments = types.convert(patch, arguments) if patch else arguments
            policy = call.with_values(arguments).evaluate(self.policy)
            if not isinstance(policy, Policy | None):
                raise InvalidRequest(f"The policy function of {action} must return a Policy or None.")
            return policy or default

        return Tiers(policy_after)

    async def _as_declared(self, action: str, decision: Decision[Any], types: DeclaredTypes) -> Decision[Any]:
        if not isinstance(decision, ClaimedDecision) or not decision.patch:
            return decision
        try:
            return replace(decision, arguments=types.convert(decision.patch, decision.arguments or {}))
        except ValueError as error:  # From a validator, which no schema can express.
            denial = ApprovalDenied(f"{action} did not run, as it does not take the edit. {error}", decision)
        await self._report(decision, denial)
        raise denial

    async def _ask_in_words(self, action: str, snapshot: Snapshot, reason: str | None) -> Decision[Any]:
        prompt = _prompt_for(snapshot.approval(action, reason, editable=False))
        outcome: Outcome
        try:
            # No choices are offered, so a lenient handler has no first choice to fall back to.
            reply = parse_reply(await input_within(self.timeout, self.handler, prompt))
        except InputTimeout:
            outcome, comment = "timed_out", None
        else:
            is_clear = reply.approves or reply.verb == "reject"
            outcome = "approved" if reply.approves else "rejected"
            comment = (reply.note or None) if is_clear else "The answer was not a clear yes."
        decision = _made_here(outcome, comment, arguments=snapshot.patched({}))
        if decision.approved and (refusal := snapshot.refusal(action)):
            raise ApprovalDenied(refusal, decision)
        return decision

    async def _finish(self, decision: Decision[Any], work: Callable[[], Awaitable[Any]]) -> Any:
        try:
            result = await work()
        except BaseException as error:
            await self._report(decision, error)
            raise
        await self._report(decision)
        return result

    async def _report(self, decision: Decision[Any], error: BaseException | None = None) -> None:
        if isinstance(self.handler, SlackHandler):
            await self.handler.report(decision, error)


def _made_here(outcome: Outcome, comment: str | None, **more: Any) -> Decision[Any]:
    """A decision for which the hub has no request."""
    now = datetime.now(UTC)
    return Decision(
        kind="approval", outcome=outcome, decided_at=now, request_id=new_id(), comment=comment, **more
    )


def _denial(action: str, decision: Decision[Any]) -> ApprovalDenied:
    note = f": {decision.comment}" if decision.comment else "."
    note += f"\n{decision.advice}" if decision.advice else ""
    why = "the run was stopped" if decision.source == "stop" else _DENIALS[decision.outcome]
    return ApprovalDenied(f"{action} did not run, as {why}{note}", decision)


def _prompt_for(approval: Approval) -> str:
    lines = [f"Approve {approval.action}?"]
    lines += [
        f"  {name if name.isidentifier() else json.dumps(name)} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in approval.arguments.items()
    ]
    if approval.omitted:
        lines.append(f"Not shown: {', '.join(approval.omitted)}")
    if approval.reason:
        # The bar keeps the reason's lines from passing for arguments.
        lines.append("Reason: " + approval.reason.replace("\n", "\n│ "))
    return visible("\n".join([*lines, "Answer yes or no."]))
