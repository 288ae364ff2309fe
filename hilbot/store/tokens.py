"""Agents' API tokens. Only their hashes are stored."""

import hashlib
import json
import secrets
import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, bindparam, insert, select, update

from .schema import tokens
from .transaction import Tx

_LIVE = select(tokens).where(tokens.c.hash == bindparam("hash"), tokens.c.revoked_at.is_(None))


@dataclass(frozen=True)
class Token:
    id: str
    owner: str  # Its name. Tokens of one name share their runs and requests.
    channels: tuple[str, ...]
    created_at: float
    revoked_at: float | None


def create(tx: Tx, owner: str, channels: list[str]) -> tuple[str, str]:
    """The new token's id and its secret."""
    token_id, secret = secrets.token_hex(4), f"hil_{secrets.token_hex(24)}"
    values = {"owner": owner, "hash": _hash(secret), "channels": json.dumps(channels)}
    tx.run(insert(tokens), id=token_id, created_at=time.time(), **values)
    return token_id, secret


def find(tx: Tx, secret: str) -> Token | None:
    row = tx.run(_LIVE, hash=_hash(secret)).first()
    return _token(row) if row else None


def every(tx: Tx) -> list[Token]:
    return [_token(row) for row in tx.run(select(tokens).order_by(tokens.c.created_at))]


def revoke(tx: Tx, id_or_name: str) -> int:
    named = (tokens.c.id == id_or_name) | (tokens.c.owner == id_or_name)
    return tx.run(
        update(tokens).where(named, tokens.c.revoked_at.is_(None)).values(revoked_at=time.time())
    ).rowcount


def _hash(secret: str) -> str:
    # The secret is 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Row[Any]) -> Token:
    return Token(row.id, row.owner, tuple(json.loads(row.channels)), row.created_at, row.revoked_at)
