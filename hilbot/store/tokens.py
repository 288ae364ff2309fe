"""Agents' API tokens. Only their hashes are stored."""

import hashlib
import json
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, insert, select, update

from .schema import tokens
from .transaction import Tx

_TOKENS = select(
    tokens.c.id, tokens.c.asker, tokens.c.channels, tokens.c.created_at, tokens.c.revoked_at, tokens.c.person
)
_LIVE = _TOKENS.where(tokens.c.hash == bindparam("hash"), tokens.c.revoked_at.is_(None))
_REVOKED = select(tokens.c.id).where(tokens.c.id.in_(bindparam("ids")), tokens.c.revoked_at.is_not(None))


@dataclass(frozen=True)
class Token:
    id: str
    asker: str  # Its name. Tokens of one name share their runs and requests.
    channels: tuple[str, ...]
    created_at: float
    revoked_at: float | None
    person: str | None  # The member for whom it acts, if it is personal.


def create(tx: Tx, asker: str, channels: list[str], person: str | None = None) -> tuple[str, str]:
    """The new token's id and its secret."""
    token_id, secret = secrets.token_hex(4), f"hil_{secrets.token_hex(24)}"
    values = {"asker": asker, "hash": _hash(secret), "channels": json.dumps(channels), "person": person}
    tx.run(insert(tokens), id=token_id, created_at=time.time(), **values)
    return token_id, secret


def find(tx: Tx, secret: str) -> Token | None:
    return next(map(_token, tx.direct(_LIVE, hash=_hash(secret)).fetchall()), None)


def every(tx: Tx) -> list[Token]:
    return [_token(row) for row in tx.run(_TOKENS.order_by(tokens.c.created_at))]


def revoke(tx: Tx, id_or_name: str) -> int:
    named = (tokens.c.id == id_or_name) | (tokens.c.asker == id_or_name)
    return tx.run(
        update(tokens).where(named, tokens.c.revoked_at.is_(None)).values(revoked_at=time.time())
    ).rowcount


def revoked_among(tx: Tx, ids: Collection[str]) -> set[str]:
    return set(tx.run(_REVOKED, ids=list(ids)).scalars())


def names_with_none(tx: Tx, since: float) -> list[str]:
    """The names whose last token was revoked by then."""
    revoked_at = tokens.c.revoked_at
    all_revoked = (func.count() == func.count(revoked_at), func.max(revoked_at) <= since)
    return list(tx.run(select(tokens.c.asker).group_by(tokens.c.asker).having(*all_revoked)).scalars())


def _hash(secret: str) -> str:
    # The secret is 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Sequence[Any]) -> Token:
    token_id, asker, channels, created_at, revoked_at, person = row
    return Token(token_id, asker, tuple(json.loads(channels)), created_at, revoked_at, person)
