"""Calls that cannot be interrupted, such as parsing JSON. No other thread runs until they return."""

import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Thread(threading.local):
    rest: Callable[[float], None] | None = None  # A worker's. It is given the seconds that a call took.


this_thread = _Thread()


def then_give_way(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """On a worker, let others catch up afterwards. Or a click would wait for each of a run of such calls."""
    if (rest := this_thread.rest) is None:
        return call(*args, **kwargs)
    began = time.monotonic()
    result = call(*args, **kwargs)
    rest(time.monotonic() - began)
    return result
