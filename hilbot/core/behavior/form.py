"""Submitting a form, and the agent's refusal of a submission."""

from ..actions import Action, Answer, Attempt, Begin
from ..change import Change
from ..errors import InvalidRequest
from ..kinds import Form
from ..request import Request
from ..results import Result
from .base import Behavior


class FormBehavior(Behavior[Form]):
    def offers(self, action: Action, request: Request) -> bool:
        return action == Begin("fill") or (isinstance(action, Answer) and isinstance(action.value, dict))

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        if not change.is_current(attempt) or not isinstance(action, Answer):
            return
        by = change.vote(
            attempt, "input", {"value": self.content.without_secrets(action.value)}
        )  # One is enough.
        change.end("answered", slack_time=attempt.at, value=action.value, by=by)

    def report(self, change: Change, result: Result) -> None:
        """A failure says that the agent refused the submission. It takes no claim."""
        request = change.request
        if result.status != "failed" or request.ending is None or request.ending.outcome != "answered":
            raise InvalidRequest("Only a submitted form can be reported on, and only as failed.")
        if request.not_accepted is None:
            request.not_accepted = result.detail
            who = request.ending.by[0]
            change.record("HIL_DECISION", "refused", who, "modal", attempt="input", reason=result.detail)
            change.changed = True
