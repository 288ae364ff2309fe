"""How each kind of request changes. Its content, which a request holds, is in `kinds` under the same name."""

from typing import Any

from ..kinds import Approval, Form, Question, Supervision
from ..request import Request
from .approval import ApprovalBehavior
from .base import Behavior
from .form import FormBehavior
from .question import QuestionBehavior
from .supervision import SupervisionBehavior


def behavior_of(request: Request) -> Behavior[Any]:
    match content := request.content:
        case Approval():
            return ApprovalBehavior(content)
        case Form():
            return FormBehavior(content)
        case Question():
            return QuestionBehavior(content)
        case Supervision():
            return SupervisionBehavior(content)
