"""The `human_input` tool, through which a model asks a person."""

from datetime import timedelta
from typing import Any

from ..core.durations import seconds
from ..core.errors import HilbotError, InputTimeout, InvalidRequest, ToolError
from ..core.kinds.question import Question
from ..core.wire import checked
from .console import ConsoleHandler
from .context import leaving_notes
from .files import with_files
from .handlers import HumanInputHandler, check_handler, input_within
from .outcomes import answer_of
from .slack_handler import SlackHandler


class HumanInputTool:
    """Asks through `handler`, or on the terminal. Every failure of hilbot's is a `ToolError`.

    Args:
        handler: How to reach the person.
        timeout: Seconds, or a timedelta, to wait for each answer.

    Example:
        tool = HumanInputTool(handler=SlackHandler("#agents"))
        answer = await tool.execute(prompt="Which region?", choices=["eu", "us"])
    """

    name = "human_input"
    description = "Ask a human for input, confirmation, or clarification."

    def __init__(
        self, *, handler: HumanInputHandler | None = None, timeout: float | timedelta | None = None
    ) -> None:
        self.handler = ConsoleHandler() if handler is None else handler
        check_handler(self.handler)
        self.timeout = seconds(timeout)
        self.parameters: dict[str, Any] = {
            "type": "object",
            "properties": {
                "prompt": {
                    "type": "string",
                    "description": "The question, with what is needed to answer it.",
                },
                "choices": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "Answers to pick from. Leave this out for free text.",
                },
            },
            "required": ["prompt"],
        }

    def to_schema(self) -> dict[str, Any]:
        """The tool in OpenAI's function format."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    async def execute(self, **kwargs: Any) -> str:
        """Ask `prompt`, with optional `choices`, and return the answer, with any files."""
        try:
            # Frameworks add arguments of their own, so only ours are read.
            given = {name: kwargs[name] for name in ("prompt", "choices") if name in kwargs}
            question = checked(Question, **given)
            return await self._ask(question.prompt, question.choices or None)
        except InputTimeout as error:
            raise ToolError("Human input request timed out") from error
        except InvalidRequest as error:
            raise ToolError(f"Nobody was asked. {error}") from error
        except HilbotError as error:
            raise ToolError(str(error)) from error

    async def _ask(self, prompt: str, choices: list[str] | None) -> str:
        handler = self.handler
        if isinstance(handler, SlackHandler) and type(handler).get_input is SlackHandler.get_input:
            # The hub keeps the deadline, so that the record says "timed out" and not "withdrawn".
            with leaving_notes():
                decision = await handler.ask(prompt, choices, timeout=self.timeout)
            return await with_files(answer_of(decision), decision.attachments)
        return await input_within(self.timeout, handler, prompt, choices)
