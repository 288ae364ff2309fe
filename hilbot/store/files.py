"""The bytes of attached files. A run holds each content once, under its hash."""

import time

from sqlalchemy import ColumnElement, func, select

from .schema import files
from .transaction import Tx


def add(tx: Tx, asker: str, run_id: str, sha256: str, content: bytes) -> None:
    if size(tx, asker, run_id, sha256) is None:
        row = {"asker": asker, "run_id": run_id, "sha256": sha256, "stored_at": time.time()}
        tx.run(files.insert(), **row, content=content)


def get(tx: Tx, asker: str, run_id: str, sha256: str) -> bytes | None:
    content: bytes | None = tx.run(select(files.c.content).where(_named(asker, run_id, sha256))).scalar()
    return content


def size(tx: Tx, asker: str, run_id: str, sha256: str) -> int | None:
    """None if the run has no such file. Neither database reads the content for this."""
    query = select(func.length(files.c.content)).where(_named(asker, run_id, sha256))
    found: int | None = tx.run(query).scalar()
    return found


def _named(asker: str, run_id: str, sha256: str) -> ColumnElement[bool]:
    return (files.c.run_id == run_id) & (files.c.asker == asker) & (files.c.sha256 == sha256)
