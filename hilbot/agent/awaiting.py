"""A coroutine is true, so `if human.approve(...)` with its `await` forgotten would read as a yes."""

import asyncio
import functools
import inspect
import sys
from collections.abc import Callable, Coroutine, Generator
from typing import Any, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


class _Undecided(Coroutine[Any, Any, T]):
    def __init__(self, coroutine: Coroutine[Any, Any, T], name: str) -> None:
        self._coroutine = coroutine
        self.__name__ = name

    def __bool__(self) -> bool:
        raise TypeError(
            f"Nobody has been asked yet. Write `await` before {self.__name__}(), or use asyncio.run."
        )

    def __await__(self) -> Generator[Any, None, T]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()


def never_true_unawaited(
    function: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        return _Undecided(function(*args, **kwargs), function.__name__)

    if sys.version_info >= (3, 12):
        return inspect.markcoroutinefunction(call)
    # What `asyncio.iscoroutinefunction`, and so `unittest.mock`, looks for before 3.12.
    vars(call)["_is_coroutine"] = vars(asyncio.coroutines)["_is_coroutine"]
    return call
