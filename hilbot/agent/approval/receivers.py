"""Tells apart the objects that guarded methods are called on, which no card shows."""

import functools
import inspect
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...core.wire import new_id

_tokens: dict[int, str] = {}  # By address, as equal objects may still act on different things.


def token_of(receiver: object) -> str:
    """The same for as long as the object lives. One that cannot be watched gets a new token each time."""
    address, token = id(receiver), new_id()
    if address not in _tokens:
        with suppress(TypeError):
            weakref.finalize(receiver, _tokens.pop, address, None)  # Another object may get its address.
            _tokens.setdefault(address, token)
    return _tokens.get(address, token)


def bound_receiver(function: Callable[..., Any]) -> object | None:
    """The object that a bound method, a partial or a callable object already has."""
    inner = inspect.unwrap(function, stop=inspect.ismethod)
    if isinstance(inner, functools.partial):
        bound = inspect.signature(inner.func).bind_partial(*inner.args, **inner.keywords).arguments
        given = (value for name, value in [*bound.items()][:1] if is_receiver(name, value))
        return next(given, bound_receiver(inner.func))
    if inspect.ismethod(inner):
        return inner.__self__
    return None if inspect.isroutine(inner) or inspect.isclass(inner) else inner


def is_receiver(name: str, value: object) -> bool:
    """A method must act on its real object, and the object is not one of the call's choices."""
    return name == "self" or (name == "cls" and isinstance(value, type))
