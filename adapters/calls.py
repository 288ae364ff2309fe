"""What an adapter is built from: ask about a tool call, claim its approval, and report how it ended."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from typing import Any, Self

from hilbot import ApprovalDenied, Decision, Pending, RunStopped, SlackHandler, text_only

from . import _shared as shared
from ._shared import human_input, with_defaults

__all__ = ["ClaimedCall", "GatedCall", "human_input", "stoppable", "with_defaults"]


@dataclass(frozen=True)
class GatedCall:
    """A tool call that waits for approval.

    Args:
        handler: The handler that asks in Slack.
        action: The tool's name.
        arguments: What the card shows. See `with_defaults`.
        key: Names the call in its run. Give one only if the framework can come back to the same call.
        reason: Why the agent wants it, in Markdown.
        editable: Whether approvers may edit the arguments.
        schema: The tool's JSON Schema, which edits must meet.
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.
        effects: For a coding agent's call, what `hilbot.effects_of` says that it does.

    Example:
        async with await GatedCall(human, "refund", {"amount": 40}).claim() as call:
            refund(**call.arguments)
    """

    handler: SlackHandler
    action: str
    arguments: dict[str, Any]
    key: str | None = None
    _: KW_ONLY
    reason: str | None = None
    editable: bool = False
    schema: Mapping[str, Any] | None = None
    timeout: float | timedelta | None = None
    effects: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        shared.check_handler(self.handler)

    async def decide(self) -> Decision[Any]:
        """Wait without claiming, so that a crash while other calls are undecided spends nothing.

        It is of use only with a `key`, by which `claim` then finds the decision.
        """
        with text_only():
            decision = await self.handler.approve(
                self.action, self.arguments, will_claim=True, **self._options()
            )
        return shared.unless_stopped(decision)

    async def claim(
        self, check_edit: Callable[["ClaimedCall"], Awaitable[str | None]] | None = None
    ) -> "ClaimedCall":
        """Wait for an approval, and claim its one use.

        Args:
            check_edit: Says what is wrong with an edited call, or returns None. The problem is recorded
                as a failure, and the person is asked again.

        Raises:
            ApprovalDenied: The call may not run. The message is worded for the model.
            RunStopped: Someone stopped the run. Let it end the framework's run.
        """
        while True:
            claimed = ClaimedCall(self, shared.unless_stopped(await self.authorize()))
            if not claimed.decision.approved:
                raise ApprovalDenied(shared.why_not_run(self.action, claimed.decision), claimed.decision)
            try:
                problem = await check_edit(claimed) if check_edit and claimed.decision.edited else None
            except BaseException as error:
                await claimed.report(f"The edit could not be checked ({type(error).__name__}).")
                raise
            if problem is None:
                return claimed
            await claimed.report(f"The edit was refused. {problem}")

    async def authorize(self) -> Decision[Any]:
        """`claim`, for an adapter that passes a refusal or a stop on as data."""
        try:
            with text_only():
                return await self.handler.authorize(self.action, self.arguments, **self._options())
        except ApprovalDenied as denial:
            raise type(denial)(shared.why_not_run(self.action, denial), denial.decision) from None

    def _options(self) -> dict[str, Any]:
        return {
            "reason": self.reason,
            "editable": self.editable,
            "key": self.key,
            "schema": self.schema,
            "timeout": self.timeout,
            "effects": self.effects,
        }


@dataclass(frozen=True, eq=False)
class ClaimedCall:
    """A call that may run once. Make it inside `async with`, or `report` how it ended.

    Attributes:
        proposed: The call as the model made it.
        decision: Its approval.
    """

    proposed: GatedCall
    decision: Decision[Any]

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments as approved."""
        return self.proposed.arguments | self.changes

    @property
    def changes(self) -> dict[str, Any]:
        """The arguments that a person edited."""
        return shared.changes(self.proposed.arguments, self.decision)

    @property
    def notice(self) -> str:
        """What to tell the model of an edit and of people's notes. It is empty if there are none."""
        return shared.approval_notice(self.proposed.action, self.proposed.arguments, self.decision)

    async def report(self, error: BaseException | str | None = None, *, unknown: bool = False) -> None:
        """Record how the call ended. The first report stands.

        Args:
            error: Why the call failed. With none, it succeeded.
            unknown: Record that the call may have run. `error` then says why that is not known.
        """
        await self.proposed.handler.report(self.decision, error, unknown=unknown)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await self.report(error)


@contextmanager
def stoppable() -> Iterator[None]:
    """Raise `RunStopped` and `Pending` as themselves, where a framework wraps them in errors of its own.

    Example:
        with stoppable():
            await framework.run(agent, "Refund it.")
    """
    try:
        yield
    except Exception as error:
        for cause in _causes(error):
            if cause is not error and isinstance(cause, RunStopped | Pending):
                raise cause from None
        raise


def _causes(error: BaseException) -> Iterator[BaseException]:
    found = [error]
    for next_error in found:
        yield next_error
        inner = next_error.exceptions if isinstance(next_error, BaseExceptionGroup) else ()
        found += [cause for cause in (*inner, next_error.__cause__) if cause and cause not in found]
