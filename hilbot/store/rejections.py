"""Which requests were rejected, by a hash of their run and call."""

from sqlalchemy import delete, func, select

from .schema import rejections
from .transaction import Tx


def add(tx: Tx, call: str, request_id: str, at: float) -> None:
    tx.run(tx.upsert(rejections).values(call=call, request_id=request_id, at=at).on_conflict_do_nothing())


def count(tx: Tx, call: str) -> int:
    return int(tx.run(select(func.count()).where(rejections.c.call == call)).scalar_one())


def latest(tx: Tx, call: str, limit: int) -> list[str]:
    query = select(rejections.c.request_id).where(rejections.c.call == call)
    return list(tx.run(query.order_by(rejections.c.at.desc()).limit(limit)).scalars())


def clear(tx: Tx, call: str) -> None:
    tx.run(delete(rejections).where(rejections.c.call == call))
