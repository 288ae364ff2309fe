"""The keys and ids of erased requests, as hashes. None of them may name a request again."""

import hashlib
from collections.abc import Collection

from sqlalchemy import bindparam, select

from ..core.audit import canonical
from .schema import erased_names
from .transaction import Tx

_ONE = select(erased_names.c.pruned).where(erased_names.c.hash == bindparam("hash"))


def of_id(request_id: str) -> str:
    return _hash(request_id)


def of_key(owner: str, run_id: str, key: str) -> str:
    return _hash(owner, run_id, key)


def add(tx: Tx, hashes: Collection[str], *, pruned: bool) -> None:
    if hashes:
        statement = tx.upsert(erased_names).on_conflict_do_nothing()
        tx.connection.execute(statement, [{"hash": hash, "pruned": pruned} for hash in hashes])


def has(tx: Tx, hash: str) -> bool:
    return bool(tx.direct(_ONE, hash=hash).fetchall())


def was_erased_on_request(tx: Tx, request_id: str) -> bool:
    return tx.run(_ONE, hash=of_id(request_id)).scalar() is False


def _hash(*parts: str) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]
