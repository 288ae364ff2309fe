"""What erased requests and runs were called, as hashes. No key or id among them may name a request again."""

import hashlib
from collections.abc import Collection

from sqlalchemy import bindparam, delete, select

from ..core.audit import canonical
from .schema import erased_names
from .transaction import Tx

_ONE = select(erased_names.c.pruned).where(erased_names.c.hash == bindparam("hash"))


def of_id(request_id: str) -> str:
    return _hash(request_id)


def of_key(asker: str, run_id: str, key: str) -> str:
    return _hash(asker, run_id, key)


def of_row(thread_id: str, number: int) -> str:
    """A call on a shared card, which shows its number and not its id."""
    return _hash("row", f"{thread_id} {number}")


def of_run(asker: str, run_id: str) -> str:
    return _hash("run", f"{asker} {run_id}")


def add(tx: Tx, hashes: Collection[str], *, pruned: bool) -> None:
    if hashes:
        statement = tx.upsert(erased_names).on_conflict_do_nothing()
        tx.connection.execute(statement, [{"hash": hash, "pruned": pruned} for hash in hashes])


def remove(tx: Tx, hash: str) -> None:
    tx.run(delete(erased_names).where(erased_names.c.hash == hash))


def has(tx: Tx, hash: str) -> bool:
    return bool(tx.direct(_ONE, hash=hash).fetchall())


def was_erased_on_request(tx: Tx, hash: str) -> bool:
    return tx.run(_ONE, hash=hash).scalar() is False


def _hash(*parts: str) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]
