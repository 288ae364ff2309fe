"""Reading a whole table a page at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Select, Table, tuple_

from ..store import Store
from ..transaction import Tx

PAGE = 200


def pages(store: Store, table: Table, query: "Select[Any]") -> Iterator[Sequence[Any]]:
    """`query` must include the primary key. Rows may be changed or deleted between pages."""
    key = list(table.primary_key)
    following = first = query.order_by(*key).limit(PAGE)
    while page := store.read(partial(_all, query=following)):
        yield page
        following = first.where(tuple_(*key) > tuple(getattr(page[-1], column.name) for column in key))


def _all(tx: Tx, query: "Select[Any]") -> Sequence[Any]:
    return tx.run(query).all()
