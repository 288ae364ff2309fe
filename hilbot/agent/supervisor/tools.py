"""The supervisor's tools and agents, in whatever shape they were given."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from ...core.errors import InvalidRequest
from ...core.masking import MASK, is_secret_name, mask_text
from ..approval.values import as_text

_JSON_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}
_ANY_ARGUMENTS = inspect.signature(lambda *args, **kwargs: None)


def by_name(given: Iterable[Any] | Mapping[str, Any] | None, what: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        if not all(isinstance(name, str) and name.strip() for name in given):
            raise InvalidRequest(f"The keys of {what} are the names that people type. Make each a string.")
        return dict(given)
    if given is not None and (isinstance(given, str) or not isinstance(given, Iterable)):
        raise InvalidRequest(f"{what} is a {type(given).__name__}. Give a list, or a mapping by name.")
    named: dict[str, Any] = {}
    for item in given or ():
        source = item.func if isinstance(item, functools.partial) else item
        name = getattr(source, "name", None) or getattr(source, "__name__", None)
        if not isinstance(name, str) or name == "<lambda>":
            raise InvalidRequest(f'One of the {what} has no name. Pass {what}={{"name": callable}}.')
        if name in named:
            raise InvalidRequest(f'Two {what} are named {name!r}. Pass {what}={{"name": callable}}.')
        named[name] = item
    return named


@dataclass(frozen=True)
class Tool:
    call: Callable[..., Any]
    signature: Signature

    @property
    def usage(self) -> str:
        """The parameters, as `(a, b=1)`."""
        plain = [
            parameter.replace(annotation=Parameter.empty, default=_shown_default(parameter))
            for parameter in self.signature.parameters.values()
        ]
        return mask_text(str(Signature(plain)))


class _Verbatim(str):
    __repr__ = str.__str__


def _shown_default(parameter: Parameter) -> object:
    default = parameter.default
    if default is Parameter.empty or default is None:
        return default
    if is_secret_name(parameter.name):
        return _Verbatim(MASK)
    return _Verbatim(as_text(repr(default)) if isinstance(default, str | int | float) else "…")


def as_tool(name: str, given: Any) -> Tool:
    """From a callable, or from an object with `execute(**kwargs)`, `ainvoke(dict)` or `run(**kwargs)`."""
    if hasattr(given, "ainvoke") and isinstance(getattr(given, "args", None), dict):
        required = [key for key, schema in given.args.items() if "default" not in schema]
        return _from_schema(lambda **kwargs: given.ainvoke(kwargs), given.args, required)
    candidates = (getattr(given, "execute", None), getattr(given, "run", None), given)
    call = next(filter(callable, candidates), None)
    if call is None:
        raise InvalidRequest(
            f"The tool {name!r} cannot be called. Give a function, or an object with execute()."
        )
    definition = given.definition() if callable(getattr(given, "definition", None)) else given
    schema = getattr(definition, "parameters", None)
    if isinstance(schema, dict) and "properties" in schema:
        return _from_schema(call, schema["properties"], schema.get("required", []))
    return Tool(call, _signature_of(call))


def _signature_of(function: Callable[..., Any]) -> Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, TypeError, SyntaxError):  # Annotations that are not for Python.
        return inspect.signature(function)
    except ValueError:  # Some built-ins have none.
        return _ANY_ARGUMENTS


def _from_schema(call: Callable[..., Any], properties: dict[str, Any], required: list[str]) -> Tool:
    try:
        signature = Signature(
            [
                Parameter(
                    name,
                    Parameter.POSITIONAL_OR_KEYWORD,
                    default=Parameter.empty if name in required else properties[name].get("default"),
                    annotation=_JSON_TYPES.get(str(properties[name].get("type")), Parameter.empty),
                )
                for name in sorted(properties, key=lambda name: name not in required)
            ]
        )
    except ValueError:  # A name, such as "from", that no Python parameter can have.
        return Tool(call, _signature_of(call))
    return Tool(lambda *args, **kwargs: call(**signature.bind(*args, **kwargs).arguments), signature)
