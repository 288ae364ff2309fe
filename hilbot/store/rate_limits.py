"""Rate limits, which all processes on the database share."""

from sqlalchemy import bindparam, select, text

from .schema import paces
from .transaction import Tx

_NEXT_AT = select(paces.c.next_at).where(paces.c.bucket == bindparam("bucket"))
_SPEND = text(
    "INSERT INTO hilbot_paces AS pace (bucket, next_at) VALUES (:bucket, :earliest) "
    "ON CONFLICT (bucket) DO UPDATE SET next_at = "
    "CASE WHEN pace.next_at + :interval > :earliest THEN pace.next_at + :interval ELSE :earliest END "
    "WHERE pace.next_at <= :now"
)


def spend(tx: Tx, limit: str, now: float, interval: float, burst: int) -> bool:
    """Take one call from a rate limit. False if it has none to give."""
    earliest = now - (burst - 1) * interval + interval
    return bool(tx.direct(_SPEND, bucket=limit, now=now, interval=interval, earliest=earliest).rowcount)


def pause(tx: Tx, limit: str, until: float) -> None:
    statement = tx.upsert(paces).values(bucket=limit, next_at=until)
    tx.run(
        statement.on_conflict_do_update(
            index_elements=["bucket"], set_={"next_at": until}, where=paces.c.next_at < until
        )
    )


def next_at(tx: Tx, limit: str) -> float:
    """When the limit next allows a call, or last began to."""
    return next((at for (at,) in tx.direct(_NEXT_AT, bucket=limit).fetchall()), 0.0)
