"""Answering a question."""

from ..actions import Action, Answer, Attempt, Begin, Choose
from ..change import Change
from ..kinds import Question
from ..request import Request
from .base import Behavior


class QuestionBehavior(Behavior[Question]):
    def offers(self, action: Action, request: Request) -> bool:
        match action:
            case Choose(index):
                return 0 <= index < len(self.content.choices)
            case Begin("answer"):
                return self.content.takes_any_text
            case Answer(bool()):
                return self.content.yes_no
            case Answer(value):
                return value in self.content.choices if self.content.choices else isinstance(value, str)
        return False

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        if not change.is_current(attempt) or not isinstance(action, Answer | Choose):
            return
        value = self.content.choices[action.index] if isinstance(action, Choose) else action.value
        if by := change.vote(
            attempt, "input", {"value": value}, str(value) if self.content.choices else None
        ):
            change.end("answered", slack_time=attempt.at, value=value, by=by)

    def time_out(self, change: Change) -> None:
        change.time_out(default=self.content.default)
