"""The kinds of request. Each module holds one kind's content, and reads replies to it."""

from typing import Annotated

from pydantic import Field

from .approval import Approval
from .form import Form, FormField
from .question import Question
from .supervision import Supervision

__all__ = ["Approval", "Content", "Form", "FormField", "Question", "Supervision"]

Content = Annotated[Question | Approval | Form | Supervision, Field(discriminator="kind")]
