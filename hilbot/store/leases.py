"""Leases, which say that an agent or a bot is alive. A request with no key ends with its lease."""

from sqlalchemy import delete, func, select, update

from .schema import leases
from .transaction import Tx

BOT_LEASES = "bot:"  # Every release has named them so.
_FIRST_EXPIRY = select(func.min(leases.c.expires_at))


def renew(tx: Tx, lease: str, until: float) -> None:
    statement = tx.upsert(leases).values(id=lease, expires_at=until)
    tx.run(statement.on_conflict_do_update(index_elements=["id"], set_={"expires_at": until}))


def extend(tx: Tx, until: float, *, except_prefixes: list[str]) -> None:
    others = (~leases.c.id.startswith(prefix) for prefix in except_prefixes)
    tx.run(update(leases).where(leases.c.expires_at < until, *others).values(expires_at=until))


def expired(tx: Tx, now: float) -> list[str]:
    return list(tx.run(select(leases.c.id).where(leases.c.expires_at <= now)).scalars())


def first_expiry(tx: Tx) -> float | None:
    return tx.run(_FIRST_EXPIRY).scalar()


def count(tx: Tx, prefix: str, now: float) -> int:
    live = leases.c.id.startswith(prefix) & (leases.c.expires_at > now)
    return int(tx.run(select(func.count()).where(live)).scalar_one())


def last_expiry(tx: Tx, prefix: str) -> float:
    return tx.run(select(func.max(leases.c.expires_at)).where(leases.c.id.startswith(prefix))).scalar() or 0


def any_alive(tx: Tx, names: list[str], now: float) -> bool:
    return (
        tx.run(select(leases.c.id).where(leases.c.id.in_(names), leases.c.expires_at > now)).first()
        is not None
    )


def remove(tx: Tx, lease: str) -> None:
    tx.run(delete(leases).where(leases.c.id == lease))
