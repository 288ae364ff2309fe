"""A plain `interrupt()` as a question or a form."""

import itertools
import json
from dataclasses import dataclass
from typing import Any, Self

from langgraph.types import Interrupt
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

from hilbot import Decision, InputTimeout, NotFound, RequestWithdrawn, SlackHandler, text_only

from .._shared import name_from, without_notes

_STILL_PAUSED = "The graph is still paused: run it with None as the input to ask again."


@dataclass
class Question:
    handler: SlackHandler
    name: str
    prompt: str
    choices: dict[str, Any]  # Each label, and the value that it stands for.
    schema: dict[str, Any]
    attempt: int = 1
    complaint: str = ""
    value: Any = None

    @classmethod
    def of(cls, interrupt: Interrupt, handler: SlackHandler) -> Self:
        prompt, offered = read_question(interrupt.value)
        schema = interrupt.response_schema if isinstance(interrupt.response_schema, dict) else {}
        choices = {_text(value): value for value in offered or schema.get("enum", [])}
        if schema.get("type") == "boolean":
            choices = {"yes": True, "no": False}
        return cls(without_notes(handler), interrupt.id, prompt, choices, schema)

    async def wait(self) -> None:
        # An attempt that ended unanswered in an earlier run has been dealt with, so the next one is asked.
        while (decision := await self._ask()).outcome != "answered" and decision.replayed:
            self.attempt += 1
        if decision.outcome == "timed_out":
            raise InputTimeout(f"Nobody answered in time. {_STILL_PAUSED}")
        if decision.outcome == "withdrawn":
            raise RequestWithdrawn(f"The question was withdrawn. {_STILL_PAUSED}")
        if isinstance(decision.value, BaseModel):
            fields = decision.value.model_dump()
            self.value = fields if "properties" in self.schema else fields.get("answer")
        else:
            self.value = self.choices.get(str(decision.value), decision.value)

    async def answer(self) -> Any:
        return self.value

    async def refuse(self, problem: str) -> None:
        self.attempt += 1
        self.complaint = f"\n\nThat was not accepted. {problem}"

    async def withdraw(self) -> None:
        for attempt in itertools.count(1):
            try:
                await self.handler.withdraw(name_from(self.name, attempt))
            except NotFound:
                return

    async def _ask(self) -> Decision[Any]:
        prompt, key = self.prompt + self.complaint, name_from(self.name, self.attempt)
        if not self.choices and not self.schema:
            # The graph may test the answer with `if`, where any text is true.
            with text_only():
                return await self.handler.ask(prompt, key=key, yes_no=True)
        if self.choices or self.schema.get("type") == "string":
            with text_only():
                return await self.handler.ask(prompt, list(self.choices), key=key)
        with text_only():
            return await self.handler.form(prompt, _form_for(self.schema), key=key)


def read_question(value: object) -> tuple[str, list[Any]]:
    """The prompt and the choices. Whatever else the value holds is shown too."""
    if not isinstance(value, dict):
        return (value if isinstance(value, str) else _as_code(value)), []
    rest = dict(value)
    prompt = next((rest.pop(key) for key in ("prompt", "question") if isinstance(rest.get(key), str)), "")
    lists = [key for key in ("choices", "options") if isinstance(rest.get(key), list)]
    choices = rest.pop(lists[0]) if lists else []
    return "\n\n".join(filter(None, [prompt, _as_code(rest) if rest or not prompt else ""])), choices


def _text(value: object, indent: int | None = None) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(to_jsonable_python(value, serialize_unknown=True), indent=indent, ensure_ascii=False)


def _as_code(value: object) -> str:
    return f"```\n{_text(value, indent=2)}\n```"  # No line of JSON can be a fence.


def _form_for(schema: dict[str, Any]) -> type[BaseModel]:
    """Only the JSON Schema of the graph's own model outlives the pause. The graph checks the answer."""
    if "properties" not in schema:
        schema = {"properties": {"answer": schema}, "required": ["answer"], "$defs": schema.get("$defs", {})}
    shown = schema | {"properties": {name: _one_type(entry) for name, entry in schema["properties"].items()}}

    class Answer(BaseModel):
        model_config = ConfigDict(extra="allow")

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return shown

    return Answer


def _one_type(entry: dict[str, Any]) -> dict[str, Any]:
    """A `Decimal` is "a number or a string". A field has one type, and a string loses no digits."""
    options = entry.get("anyOf", [])
    if any(option.get("type") == "string" for option in options):
        return entry | {"anyOf": [option for option in options if option.get("type") != "number"]}
    return entry
