"""Keeping slow work out of transactions, which go in single file.

A transaction that comes to such work raises `NeedsWork` and rolls back. The work is done on another
thread, and the transaction is run again with its result at hand.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from .sizes import LARGE, SLOW_TO_READ, exceeds

T = TypeVar("T")

_MOST_RERUNS = 20

Results = dict[Hashable, Any]


class NeedsWork(Exception):
    def __init__(self, key: Hashable, work: Callable[[], object], *, is_large: bool) -> None:
        self.key, self.work, self.is_large = key, work, is_large


class _Thread(threading.local):
    results: Results | None = None  # Set during a transaction that others wait behind.


_this = _Thread()


def outside_transaction(key: Hashable, work: Callable[[], T], given: object) -> T:
    """The result of `work`, which takes time in proportion to `given`.

    `key` must stand for all that it reads which could change between two runs of the transaction.
    """
    results = _this.results
    if results is not None and key in results:
        return cast(T, results[key])
    if results is None or len(results) >= _MOST_RERUNS or not exceeds(given, SLOW_TO_READ):
        return work()
    raise NeedsWork(key, work, is_large=exceeds(given, LARGE))


def with_results(results: Results, transaction: Callable[[Any], T], tx: Any) -> T:
    _this.results = results
    try:
        return transaction(tx)
    finally:
        _this.results = None
