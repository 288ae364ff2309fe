"""Budgets' charges, and their running totals.

A charge is added to its total once and taken off once, so no call sums a window. Amounts are decimal text,
and are added here, since SQLite would add them as floats.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from ..core.budgets import EXACT, ZERO, Charge
from .erased_names import of_id
from .schema import budget_totals as totals
from .schema import charges
from .transaction import Tx

_PAGE = 20
_MOST_READ = 500  # To find when room comes back.

_TOTAL = select(totals.c.total).where(totals.c.key == bindparam("name"))
_OLDEST = select(charges).order_by(charges.c.at)
_EXPIRED = _OLDEST.where(charges.c.at <= bindparam("start")).limit(_PAGE)
_EXPIRED_OF_KEY = _EXPIRED.where(charges.c.key == bindparam("name"))
_EXPIRED_OF_BUDGET = _EXPIRED.where(charges.c.budget == bindparam("name"))
_OF_REQUEST = select(charges).where(charges.c.request == bindparam("name"))
_DELETE = delete(charges).where(charges.c.request == bindparam("of"), charges.c.key == bindparam("name"))
_SET_TOTAL = update(totals).where(totals.c.key == bindparam("name"))
_DROP_TOTAL = delete(totals).where(totals.c.key == bindparam("name"))


def total_if_full(tx: Tx, charge: Charge, now: float) -> Decimal | None:
    """None if the charge fits. Old charges are taken off only until it does."""
    while not charge.fits(total := _total(tx, charge.key)):
        if not (old := tx.run(_EXPIRED_OF_KEY, name=charge.key, start=now - charge.budget.window).all()):
            return total
        _remove(tx, old)
    return None


def room_at(tx: Tx, charge: Charge, total: Decimal) -> float | None:
    """A time by which the charge will fit, or None if it never will."""
    if not charge.fits(ZERO):
        return None
    of_key = charges.c.key == charge.key
    for row in tx.run(_OLDEST.where(of_key).limit(_MOST_READ)).all():
        if charge.fits(total := EXACT.subtract(total, Decimal(row.amount))):
            return float(row.at) + charge.budget.window
    latest: float = tx.run(select(func.max(charges.c.at)).where(of_key)).scalar_one()
    return latest + charge.budget.window


def add(tx: Tx, charge: Charge, request_id: str, now: float) -> None:
    budget = charge.budget
    # This also clears away the totals that no call comes back to.
    _remove(tx, tx.run(_EXPIRED_OF_BUDGET, name=budget.id, start=now - budget.window).all())
    row = {"request": of_id(request_id), "key": charge.key, "budget": budget.id, "amount": str(charge.amount)}
    tx.run(insert(charges), **row, at=now)
    _change_total(tx, charge.key, charge.amount)


def is_charged(tx: Tx, request_id: str) -> bool:
    return bool(tx.run(_OF_REQUEST, name=of_id(request_id)).all())


def give_back(tx: Tx, request_id: str) -> None:
    _remove(tx, tx.run(_OF_REQUEST, name=of_id(request_id)).all())


def _remove(tx: Tx, rows: Sequence[Any]) -> None:
    for row in rows:
        tx.run(_DELETE, of=row.request, name=row.key)
        _change_total(tx, row.key, Decimal(row.amount).copy_negate())


def _total(tx: Tx, key: str) -> Decimal:
    return Decimal(tx.run(_TOTAL, name=key).scalar() or 0)


def _change_total(tx: Tx, key: str, by: Decimal) -> None:
    if not (total := EXACT.add(_total(tx, key), by)):
        tx.run(_DROP_TOTAL, name=key)
    elif not tx.run(_SET_TOTAL, name=key, total=str(total)).rowcount:
        tx.run(insert(totals), key=key, total=str(total))
