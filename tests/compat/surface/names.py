"""Facts about the Python names: members, parameters, base classes and error codes."""

import dataclasses
import importlib
import inspect
import sys
from functools import partial
from inspect import Parameter
from pathlib import Path

from pydantic import BaseModel

import hilbot
from hilbot.sandbox import Sandbox

ADAPTERS = ["calls", "claude", "langgraph", "lazybridge", "mcp", "openai_agents", "pydantic_ai"]
MODULES = ["hilbot", "hilbot.testing", "hilbot.sandbox", *(f"hilbot.adapters.{name}" for name in ADAPTERS)]
CLAUDE_STAND_IN = Path(__file__).parents[2] / "adapters/claude_stand_in"

PROTOCOLS = {"__call__", "__bool__", "__enter__", "__exit__", "__aenter__", "__aexit__"}
# Users are handed these, and never construct them.
HANDED_OUT = {"Connection", "Call", "ClaimedCall", "Faults", "Hold", "Message", "Modal", "Person", "View"}


def facts():
    sys.path.append(str(CLAUDE_STAND_IN))  # Last, so that the real SDK is used where it is installed.
    try:
        modules = [importlib.import_module(name) for name in MODULES]
        exported = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}
    finally:
        sys.path.remove(str(CLAUDE_STAND_IN))
    for name, value in exported.items():
        yield name
        if inspect.isclass(value):
            yield from _of_class(name, value, exported.values())
        elif inspect.isfunction(value):
            yield from of_function(name, value)
    for name, instance in _instances().items():
        yield from (f"{name}.{attribute}" for attribute in vars(instance) if not attribute.startswith("_"))


def _of_class(name, cls, exported):
    for base in cls.__mro__[1:-1]:
        if not base.__name__.startswith("_") and (not _is_ours(base) or any(base is e for e in exported)):
            yield f"{name} derives from {base.__name__}"
    if issubclass(cls, hilbot.HilbotError):
        yield f"{name} has the code {cls.code}"
    if cls.__name__ not in HANDED_OUT and (
        inspect.isfunction(cls.__init__) or cls.__init__ is object.__init__
    ):
        # A model's own signature changes when it is first used.
        maker = partial(cls.__init__, None) if issubclass(cls, BaseModel) else cls
        yield from _of_parameters(name, inspect.signature(maker).parameters.values())
    yield from (f"{name} requires an override of {m}" for m in getattr(cls, "__abstractmethods__", ()))
    for member in _members(cls):
        yield f"{name}.{member}"
        value = inspect.getattr_static(cls, member, None)
        if isinstance(value, property):
            yield from [f"{name}.{member} can be set"] if value.fset else []
        elif inspect.isroutine(value):
            yield from of_function(f"{name}.{member}", getattr(cls, member))


def of_function(name, function):
    is_async = any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function))))
    yield f"{name} is {'an async' if is_async else 'a plain'} function"
    parameters = inspect.signature(function).parameters.values()
    yield from _of_parameters(name, [parameter for parameter in parameters if parameter.name != "self"])


def _of_parameters(name, parameters):
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is Parameter.VAR_POSITIONAL:
            yield f"{name} takes any further positional argument"
        elif parameter.kind is Parameter.VAR_KEYWORD:
            yield f"{name} takes any further keyword"
        elif not parameter.name.startswith("_"):
            if parameter.kind is not Parameter.KEYWORD_ONLY:
                yield f"{name} takes {parameter.name} at position {position}"
            if parameter.kind is not Parameter.POSITIONAL_ONLY:
                yield f"{name} takes {parameter.name} by name"
            if parameter.default is Parameter.empty:
                yield f"{name} requires {parameter.name}"


def _members(cls):
    names = {name for base in cls.__mro__ if base is cls or _is_ours(base) for name in vars(base)}
    if dataclasses.is_dataclass(cls):
        names |= {field.name for field in dataclasses.fields(cls)}
    if issubclass(cls, BaseModel):
        names = (names - set(dir(BaseModel))) | set(cls.model_fields)
    return {name for name in names if name in PROTOCOLS or not name.startswith("_")}


def _is_ours(cls):
    return cls.__module__.partition(".")[0] == "hilbot"


def _instances():
    """Documented attributes that only an instance has."""
    return {
        "hilbot.ApprovalDenied": hilbot.ApprovalDenied("Denied.", None),
        "hilbot.SupervisionStopped": hilbot.SupervisionStopped("Enough."),
        "hilbot.sandbox.Sandbox": Sandbox(),
    }
