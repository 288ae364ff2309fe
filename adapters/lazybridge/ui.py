"""Slack as the `ui` of lazybridge's `HumanEngine`."""

import json
from datetime import timedelta
from typing import Any

from lazybridge import Agent
from lazybridge.ext.hil import HumanEngine
from pydantic import BaseModel, ConfigDict, create_model, model_validator

from hilbot import InputTimeout, RequestWithdrawn, SlackHandler

from .._shared import check_handler, why_no_answer
from .exporter import decided_in_slack


class SlackUI:
    """Asks for text, or with a form when the agent's `output` is a pydantic model.

    Give `timeout` and `default` here: `HumanEngine` does not apply its own to a `ui` object. For a model,
    `default` is JSON.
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
        task = task if task.strip() else "The pipeline needs your input."
        if isinstance(output_type, type) and issubclass(output_type, BaseModel):
            submissions: list[str] = []
            model = _keeping(submissions, output_type)
            decision: Any = await self._handler.form(task, model, timeout=self._timeout)
            answer = submissions[-1] if decision.outcome == "answered" else self._default
        else:
            decision = await self._handler.ask(task, timeout=self._timeout, default=self._default)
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
    """An agent around `HumanEngine` and `SlackUI`. Other arguments, such as `output`, go to `Agent`."""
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
