"""Slack as the `ui` of lazybridge's `HumanEngine`."""

import json
from datetime import timedelta
from typing import Any

from lazybridge import Agent
from lazybridge.ext.hil import HumanEngine
from pydantic import BaseModel, ConfigDict, create_model, model_validator

from hilbot import InputTimeout, RequestWithdrawn, SlackHandler, text_only

from .._shared import check_handler, why_no_answer, without_notes
from .exporter import decided_in_slack


class SlackUI:
    """A `ui` for `HumanEngine` that asks in Slack: for text, or with a form for a pydantic `output`.

    Give `timeout` and `default` here, because `HumanEngine` does not apply its own to a `ui` object.

    Args:
        handler: The handler that asks in Slack. By default, a `SlackHandler` configured from the environment.
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.
        default: The answer on a time-out. For a pydantic `output`, give it as JSON.

    Example:
        agent = Agent(engine=HumanEngine(ui=SlackUI(timeout=600)), name="human")
    """

    def __init__(
        self,
        handler: SlackHandler | None = None,
        *,
        timeout: float | timedelta | None = None,
        default: str | None = None,
    ) -> None:
        self._handler = handler or SlackHandler()
        check_handler(self._handler)
        self._timeout = timeout
        self._default = default

    async def prompt(self, task: str, *, tools: list[Any], output_type: type) -> str:
        """Ask a person, and return the answer as text, or as JSON for a form.

        Args:
            task: The question.
            tools: Not used. `HumanEngine` passes it to every `ui`.
            output_type: A pydantic model to show as a form. Any other type asks for text.

        Raises:
            InputTimeout, RequestWithdrawn: The request timed out with no default, or was withdrawn.
        """
        task = task if task.strip() else "The pipeline needs your input."
        if isinstance(output_type, type) and issubclass(output_type, BaseModel):
            submissions: list[str] = []
            model = _keeping(submissions, output_type)
            decision: Any = await without_notes(self._handler).form(task, model, timeout=self._timeout)
            default = None if decision.comment else self._default  # A comment says why none may be taken.
            answer = submissions[-1] if decision.outcome == "answered" else default
        else:
            with text_only():
                decision = await without_notes(self._handler).ask(
                    task, timeout=self._timeout, default=self._default
                )
            answer = decision.value
        if decision.outcome == "withdrawn":
            raise RequestWithdrawn(why_no_answer(decision))
        if answer is None:
            raise InputTimeout(why_no_answer(decision))
        decided_in_slack.set(True)
        return answer


def human_agent(
    *,
    timeout: float | timedelta | None = None,
    default: str | None = None,
    handler: SlackHandler | None = None,
    **agent_kwargs: Any,
) -> Agent:
    """Make an agent whose output is a person's answer in Slack.

    Args:
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.
        default: The answer on a time-out. For a pydantic `output`, give it as JSON.
        handler: The handler that asks in Slack. By default, a `SlackHandler` configured from the environment.
        **agent_kwargs: Passed on to `Agent`, such as `output` and `name`.

    Example:
        result = human_agent(output=Review, timeout=600)("Review the draft.")
    """
    ui: Any = SlackUI(handler, timeout=timeout, default=default)  # The engine's hint names a private class.
    agent_kwargs.setdefault("name", "human")
    return Agent(engine=HumanEngine(ui=ui), **agent_kwargs)


def _keeping(submissions: list[str], model: type[BaseModel]) -> type[BaseModel]:
    """`model`, except that it keeps each submission as JSON.

    The engine builds its own instance from JSON. From a dump of ours, secrets would come back as stars,
    and a validator that converts a value would convert it twice.
    """

    def keep(values: object) -> object:
        submissions.append(json.dumps(values))
        return values

    validators: dict[str, Any] = {"_keep": model_validator(mode="before")(staticmethod(keep))}
    lax = ConfigDict(strict=False)  # After a validator, a strict model no longer reads dates from JSON.
    return create_model(model.__name__, __base__=model, __validators__=validators, __cls_kwargs__=dict(lax))
