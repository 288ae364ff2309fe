"""Rate limits, which all processes on the database share."""

from sqlalchemy import bindparam, case, select

from .schema import paces
from .transaction import Tx

_NEXT_AT = select(paces.c.next_at).where(paces.c.bucket == bindparam("bucket"))


def spend(tx: Tx, bucket: str, now: float, interval: float, burst: int) -> bool:
    """Take one call from a rate limit. False if it has none to give."""
    rested = now - (burst - 1) * interval
    later = case((paces.c.next_at > rested, paces.c.next_at), else_=rested) + interval
    statement = tx.upsert(paces).values(bucket=bucket, next_at=rested + interval)
    statement = statement.on_conflict_do_update(
        index_elements=["bucket"], set_={"next_at": later}, where=paces.c.next_at <= now
    )
    return tx.run(statement.returning(paces.c.bucket)).first() is not None


def pause(tx: Tx, bucket: str, until: float) -> None:
    statement = tx.upsert(paces).values(bucket=bucket, next_at=until)
    tx.run(
        statement.on_conflict_do_update(
            index_elements=["bucket"], set_={"next_at": until}, where=paces.c.next_at < until
        )
    )


def next_at(tx: Tx, bucket: str) -> float:
    """When the limit next allows a call, or last began to."""
    return next((at for (at,) in tx.direct(_NEXT_AT, bucket=bucket).fetchall()), 0.0)


def remove(tx: Tx, bucket: str) -> None:
    tx.run(paces.delete().where(paces.c.bucket == bucket))
