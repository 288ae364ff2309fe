"""One call of a guarded function, with its arguments by name."""

import inspect
from collections import OrderedDict
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

from ...core.errors import InvalidRequest
from .parameters import Arguments, Parameters
from .receivers import is_receiver

_BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class Call:
    """Raises `TypeError`, as the function would, if the arguments do not fit."""

    def __init__(self, declared: Parameters, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._declared, signature = declared, declared.signature
        self._bound = signature.bind(*args, **kwargs)
        self._bound.apply_defaults()
        self._by_name = dict(self._bound.arguments)
        parameters = list(signature.parameters.values())
        self._receiver = next(
            (p.name for p in parameters[:1] if is_receiver(p.name, self._by_name[p.name])), None
        )
        self._positions = [p.name for p in parameters if p.kind in _BY_POSITION]
        # What `**kwargs` caught is shown name by name, unless one of them would hide a parameter.
        self._spread = next((p.name for p in parameters if p.kind is Parameter.VAR_KEYWORD), None)
        if self._spread and self._by_name.keys().isdisjoint(self._by_name[self._spread]):
            self._by_name |= self._by_name.pop(self._spread)
        else:
            self._spread = None
        self._given = {name: value for name, value in self._by_name.items() if name != self._receiver}
        self._by_name = {**declared.fixed, **self._by_name}

    @property
    def arguments(self) -> Arguments:
        """All that the function gets: positional arguments, defaults, and what a partial has fixed."""
        receiver = self._bound.arguments[self._receiver] if self._receiver else None
        return self._declared.arguments(self._given, receiver)

    def evaluate(self, option: Any) -> Any:
        """An option's value. A function gets the arguments that it names, or else all of them in order."""
        if not callable(option):
            return option
        try:
            parameters = list(inspect.signature(option).parameters.values())
        except ValueError:  # Built-ins such as `str` have none.
            return option(*self._bound.args, **self._bound.kwargs)
        named = [p for p in parameters if p.kind is not Parameter.VAR_KEYWORD]
        if all(p.kind in _BY_NAME and (p.name in self._by_name or p.default is not p.empty) for p in named):
            if len(named) < len(parameters):
                return option(**self._by_name)
            return option(**{p.name: self._by_name[p.name] for p in named if p.name in self._by_name})
        # A `when` that tested another argument than it names could let a call through unasked.
        for parameter, given in zip(named, self._positions, strict=False):
            if parameter.kind in _BY_POSITION and parameter.name != given and parameter.name in self._by_name:
                raise InvalidRequest(
                    f"A policy, when, key or reason function would get {given!r} as {parameter.name!r}. "
                    f"Name its parameters after the call's: {', '.join(self._by_name)}."
                )
        return option(*self._bound.args, **self._bound.kwargs)

    def with_values(self, approved: Mapping[str, Any]) -> "Call":
        """The call that `run` would make. This one is left as it is."""
        values = dict(self._bound.arguments)
        self._put(approved, values)
        bound = inspect.BoundArguments(self._declared.signature, OrderedDict(values))
        return Call(self._declared, bound.args, bound.kwargs)

    def run(self, function: Callable[..., Any], approved: Mapping[str, Any]) -> Any:
        self._put(approved, self._bound.arguments)
        return function(*self._bound.args, **self._bound.kwargs)

    def _put(self, approved: Mapping[str, Any], values: dict[str, Any]) -> None:
        for name in values:
            if name == self._spread:
                values[name] = {keyword: approved[keyword] for keyword in values[name]}
            elif name != self._receiver:
                values[name] = approved[name]
