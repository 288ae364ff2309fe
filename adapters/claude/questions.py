"""Claude's AskUserQuestion tool, as one card for each question."""

import asyncio
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, create_model, model_validator

from hilbot import Decision, InputTimeout, InvalidRequest, RequestWithdrawn, SlackHandler, text_only

from .._shared import why_no_answer

OTHER = "Something else…"


class _Option(BaseModel):
    label: str
    description: str = ""


class _Question(BaseModel):
    question: str
    header: str = ""
    options: list[_Option] = Field(min_length=1)
    many: bool = Field(default=False, alias="multiSelect")

    @property
    def prompt(self) -> str:
        heading = f"**{self.header}**" if self.header else ""
        meanings = [
            f"- {option.label}: {option.description}" for option in self.options if option.description
        ]
        return "\n\n".join(filter(None, [heading, self.question, "\n".join(meanings)]))


class _Questions(BaseModel):
    questions: list[_Question] = Field(min_length=1)


class _Picks(BaseModel):
    picked: list[str]
    other: str

    @model_validator(mode="after")
    def _says_something(self) -> "_Picks":
        if not (self.picked or self.other.strip()):
            raise ValueError("Pick an option, or type an answer")
        return self


async def answers_to(handler: SlackHandler, tool_input: dict[str, Any]) -> dict[str, str]:
    """Each question's answer, by its text. If one goes unanswered, the others are withdrawn."""
    try:
        questions = _Questions.model_validate(tool_input).questions
    except ValidationError:
        raise InvalidRequest("Give `questions`, each with a `question` and `options` with labels.") from None
    asking = {question.question: question for question in questions}
    tasks = [asyncio.create_task(_answer_to(handler, question)) for question in asking.values()]
    try:
        return dict(zip(asking, await asyncio.gather(*tasks), strict=True))
    finally:
        for task in tasks:
            if not task.cancelling():  # A second cancel would cut its withdrawal short.
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _answer_to(handler: SlackHandler, question: _Question) -> str:
    labels = [option.label for option in question.options]
    if question.many:
        literal: Any = Literal
        offered: Any = literal[tuple(labels)]
        model = create_model(
            "Answer",
            __base__=_Picks,
            picked=(list[offered], Field(default=[], title="Options")),
            other=(str, Field(default="", title="Something else")),
        )
        with text_only():
            picks = _value_of(await handler.form(question.prompt, model))
        return ", ".join(filter(None, [*picks.picked, picks.other.strip()]))
    with text_only():
        answer = _value_of(await handler.ask(question.prompt, [*labels, OTHER]))
    if answer not in labels:
        with text_only():
            answer = _value_of(await handler.ask(question.question))
    return str(answer)


def _value_of(decision: Decision[Any]) -> Any:
    if decision.outcome != "answered":
        error = InputTimeout if decision.outcome == "timed_out" else RequestWithdrawn
        raise error(why_no_answer(decision))
    return decision.value
