"""Tells apart objects that no card shows whole: a method's own, and those that are shown by `repr`."""

import functools
import hashlib
import inspect
import json
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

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


def token_of_all(objects: Iterable[object], shown: JsonValue) -> str:
    """For the objects in one argument. `shown` says where each stands."""
    return hashlib.sha256(json.dumps([shown, *map(token_of, objects)]).encode()).hexdigest()


def bound_receiver(function: Callable[..., Any]) -> object | None:
    """The object that a bound method, a partial or a callable object already has."""
    inner = inspect.unwrap(function, stop=inspect.ismethod)
    if isinstance(inner, functools.partial):
        bound = inspect.signature(inner.func).bind_partial(*inner.args, **inner.keywords).arguments
        given = (value for name, value in [*bound.items()][:1] if is_receiver(name, value))
        return next(given, bound_receiver(inner.func))
    if inspect.isroutine(inner):
        owner = getattr(inner, "__self__", None)  # That of a built-in function is its module.
        return None if inspect.ismodule(owner) else owner
    return None if inspect.isclass(inner) else inner


def is_receiver(name: str, value: object) -> bool:
    """A method must act on its real object, and the object is not one of the call's choices."""
    return name == "self" or (name == "cls" and isinstance(value, type))
