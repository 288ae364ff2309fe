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


def declared_contexts(function: Callable[..., Any]) -> set[str]:
    """Parameters for LangChain's config, state or chat. These are plain data, so only annotations tell."""
    try:
        hints = typing.get_type_hints(function, include_extras=True)
    except (NameError, TypeError, AttributeError):  # LangChain cannot read these either, so passes none.
        return set()
    return {name for name, hint in hints.items() if _declares_context(hint)}


def _declares_context(hint: object) -> bool:
    if typing.get_origin(hint) in (typing.Union, UnionType):
        return any(map(_declares_context, typing.get_args(hint)))
    if typing.get_origin(hint) is typing.Annotated:
        kind, *marks = typing.get_args(hint)
        return _declares_context(kind) or any(map(_injects_chat, marks))
    return isinstance(hint, type) and _name_of(hint) == ("langchain_core", "RunnableConfig")


def _injects_chat(mark: object) -> bool:
    """Any other single field of the state, such as an account's id, may be what must be judged."""
    is_state = _name_of(mark if isinstance(mark, type) else type(mark)) == ("langgraph", "InjectedState")
    return is_state and getattr(mark, "field", None) in (None, "messages")


def _name_of(kind: type) -> tuple[str, str]:
    return str(kind.__module__).partition(".")[0], kind.__name__
