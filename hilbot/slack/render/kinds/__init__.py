"""How each kind of request looks. Each module holds one kind's part of its card, and its dialogs."""

from typing import Any

from ....core.kinds import Approval, Form, Question, Supervision
from ....core.request import Request
from ..view import View
from .approval import ApprovalView
from .form import FormView
from .question import QuestionView
from .supervision import SupervisionView


def view_of(request: Request) -> View[Any]:
    # There is no default case, so that a kind with no view fails the type check.
    match content := request.content:
        case Question():
            return QuestionView(request, content)
        case Approval():
            return ApprovalView(request, content)
        case Form():
            return FormView(request, content)
        case Supervision():
            return SupervisionView(request, content)
