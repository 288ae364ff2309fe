"""How each kind of request changes. Its content, which a request holds, is in `kinds` under the same name."""

from typing import Any

from ..request import Request
from .approval import ApprovalBehavior
from .base import Behavior
from .form import FormBehavior
from .question import QuestionBehavior
from .supervision import SupervisionBehavior

_BY_KIND: dict[str, type[Behavior[Any]]] = {
    "approval": ApprovalBehavior,
    "form": FormBehavior,
    "question": QuestionBehavior,
    "supervision": SupervisionBehavior,
}


def behavior_of(request: Request) -> Behavior[Any]:
    return _BY_KIND[request.content.kind](request.content)
