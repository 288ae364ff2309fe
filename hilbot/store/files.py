"""The bytes of attached files. A run holds each content once, under its hash."""

import time

from sqlalchemy import ColumnElement, func, select

from .schema import files
from .transaction import Tx


def add(tx: Tx, owner: str, run_id: str, sha256: str, content: bytes) -> None:
    if size(tx, owner, run_id, sha256) is None:
        row = {"owner": owner, "run_id": run_id, "sha256": sha256, "stored_at": time.time()}
        tx.run(files.insert(), **row, content=content)


def get(tx: Tx, owner: str, run_id: str, sha256: str) -> bytes | None:
    content: bytes | None = tx.run(select(files.c.content).where(_named(owner, run_id, sha256))).scalar()
    return content


def size(tx: Tx, owner: str, run_id: str, sha256: str) -> int | None:
    """None if the run has no such file. Neither database reads the content for this."""
    query = select(func.length(files.c.content)).where(_named(owner, run_id, sha256))
    found: int | None = tx.run(query).scalar()
    return found


def _named(owner: str, run_id: str, sha256: str) -> ColumnElement[bool]:
    return (files.c.run_id == run_id) & (files.c.owner == owner) & (files.c.sha256 == sha256)
