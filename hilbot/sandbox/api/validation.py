"""https://docs.slack.dev/reference/methods/blocks.validate"""

import re
from typing import Any

from ..blocks import block_kit
from ..blocks.schema import by_type
from ..state.errors import ApiError
from ..state.model import Json
from .arguments import Arguments
from .content import view_content

_PROBLEM = re.compile(r"(.*) \[json-pointer:(.*)\]", re.DOTALL)


def validate_blocks(arguments: Arguments) -> Json:
    """Slack says that this checks the schema. So a message's total size is not checked here."""
    values = {name: arguments.structure(name, f"invalid_{name}") for name in ("blocks", "message", "view")}
    given = [(name, value) for name, value in values.items() if value is not None]
    if len(given) != 1:
        raise ApiError("invalid_arguments", "must provide exactly one of `blocks`, `view`, or `message`")
    [(name, value)] = given
    if problems := _problems(name, value):
        raise ApiError(f"invalid_{name}", errors=[_error(problem, name) for problem in problems])
    if name == "view":
        view_content(value, value["type"])
    return {}


def _problems(name: str, value: Any) -> list[str]:
    if name == "view":
        return list(by_type(block_kit.VIEWS)(value, ""))
    blocks = value.get("blocks", []) if name == "message" and isinstance(value, dict) else value
    return list(block_kit.MESSAGE({"blocks": blocks}, ""))


def _error(problem: str, name: str) -> Json:
    found = _PROBLEM.fullmatch(problem)
    assert found is not None
    message, pointer = found.groups()
    return {
        "code": "missing_field" if message.startswith("missing required") else "failed_constraint",
        "message": message,
        "pointer": pointer.removeprefix("/blocks") if name == "blocks" else pointer,
    }
