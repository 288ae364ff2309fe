"""The objects through which frameworks give a tool its run. They are no part of what the model asked for."""

import typing
from collections.abc import Callable
from functools import lru_cache
from types import UnionType
from typing import Any

# By package and name, so that no framework has to be imported.
_CONTEXTS = {
    ("agents", "RunContextWrapper"),
    ("langchain_core", "BaseRunManager"),
    ("langgraph", "BaseStore"),
    ("langgraph", "Runtime"),
    ("langgraph", "ToolRuntime"),
    ("mcp", "Context"),
    ("pydantic_ai", "RunContext"),
}


def is_context(kind: type) -> bool:
    return _is_context(kind)


@lru_cache(maxsize=1024)  # It is asked of every record in an argument.
def _is_context(kind: type) -> bool:
    return any(_name_of(base) in _CONTEXTS for base in kind.__mro__)


def declared_configs(function: Callable[..., Any]) -> set[str]:
    """Parameters for LangChain's `RunnableConfig`. It is a plain dict, so only their annotations tell."""
    try:
        hints = typing.get_type_hints(function)
    except (NameError, TypeError, AttributeError):  # LangChain cannot read these either, so passes none.
        return set()
    return {name for name, hint in hints.items() if _is_config(hint)}


def _is_config(hint: object) -> bool:
    if typing.get_origin(hint) in (typing.Union, UnionType):
        return any(map(_is_config, typing.get_args(hint)))
    return isinstance(hint, type) and _name_of(hint) == ("langchain_core", "RunnableConfig")


def _name_of(kind: type) -> tuple[str, str]:
    return str(kind.__module__).partition(".")[0], kind.__name__
