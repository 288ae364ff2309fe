"""Appending to the audit chain."""

import re
import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, insert, select, update

from ..core.audit import GENESIS, AuditEvent, digest_of, link, stamp_of
from ..core.wire import LARGE, exceeds
from . import audit_rows
from .audit_rows import WHOLE, Row, as_bytes, body_of, rest_of
from .schema import audit
from .transaction import Tx

_LONGEST_SHOWN = 8 * LARGE  # With room for an edit, so that content which is not large stays.
_HEAD = select(audit.c.seq, as_bytes("hash")).order_by(audit.c.seq.desc()).limit(1)
_INSERT = insert(audit)
_ONE = WHOLE.where(audit.c.seq == bindparam("seq"))
_HASH = select(as_bytes("hash")).where(audit.c.seq == bindparam("seq"))
_INDEXABLE = re.compile(r"[^\x00\ud800-\udfff]{1,200}")


class Columns(NamedTuple):
    """The parts of an event that it is searched by. `hilbot audit verify` checks them against the body."""

    at: str
    type: str
    kind: str
    run_id: str
    person_id: str | None
    request_id: str | None
    action: str | None  # Only if the record shows one. Empty for a name that an index cannot hold.
    asker: str | None


def columns_of(event: AuditEvent) -> Columns:
    request: object = event.request_id
    if not request and event.type == "HIL_NOTE":  # A cancellation, a reassignment or a grant.
        request = event.data.get("request") or event.data.get("given_with")
    action = event.shown.get("action") if event.shown else None
    return Columns(
        event.at,
        event.type,
        event.kind,
        event.run_id,
        event.person.id if event.person else None,
        request if request and isinstance(request, str) else None,
        (action if _INDEXABLE.fullmatch(action) else "") if isinstance(action, str) else None,
        event.asker or None,
    )


def head(tx: Tx) -> tuple[int, str]:
    return next(((seq, hash.hex()) for seq, hash in tx.direct(_HEAD).fetchall()), (0, GENESIS))


def hash_of(tx: Tx, seq: int) -> str | None:
    """Erasing or pruning a record leaves its hash."""
    return next((hash.hex() for (hash,) in tx.direct(_HASH, seq=seq).fetchall()), None)


def chain_name(tx: Tx) -> str | None:
    """A database shares this with its backups and with no other, as its first record is salted."""
    first = hash_of(tx, 1)
    return first and first[:12]


def last_time_before(tx: Tx, seq: int, at: float) -> str:
    """The time of the last record that has both a lower number and an earlier time."""
    earlier = select(audit.c.at).where(audit.c.seq < seq, audit.c.at < stamp_of(at))
    return tx.run(earlier.order_by(audit.c.seq.desc()).limit(1)).scalar() or stamp_of(0)


def append(tx: Tx, **fields: Any) -> AuditEvent:
    seq, previous = tx.head or head(tx)
    event = AuditEvent(seq=seq + 1, **fields)
    rest, columns, salt = rest_of(event.model_dump(mode="json")), columns_of(event), secrets.token_bytes(16)
    digest = digest_of(salt.hex(), body_of(rest, columns))
    hashed = link(previous, digest)
    tx.direct(
        _INSERT,
        seq=event.seq,
        **columns._asdict(),
        rest=rest,
        salt=salt,
        digest=bytes.fromhex(digest),
        previous=bytes.fromhex(previous),
        hash=bytes.fromhex(hashed),
    )
    tx.head = event.seq, hashed
    tx.events.append(event)
    return event


def row_at(tx: Tx, seq: int) -> Row | None:
    return next(map(audit_rows.read, tx.direct(_ONE, seq=seq).fetchall()), None)


def get(tx: Tx, seq: int) -> tuple[AuditEvent, str] | None:
    """A record with its hash, to be announced. A large `shown` is left out."""
    if (row := row_at(tx, seq)) is None:
        return None
    event = AuditEvent.model_validate_json(row.body)
    if exceeds(event.shown, _LONGEST_SHOWN):
        event = event.model_copy(update={"shown": None})
    return event, row.hash


def note_posted(tx: Tx, seqs: Sequence[int], thread_ts: str, message_ts: str, permalink: str) -> None:
    place = {"thread_ts": thread_ts, "message_ts": message_ts, "permalink": permalink}
    tx.run(update(audit).where(audit.c.seq.in_(seqs)).values(place))


def note_card(tx: Tx, seq: int, permalink: str) -> None:
    """A request's opening has no line of its own, so it links to the card."""
    tx.run(update(audit).where(audit.c.seq == seq).values(permalink=permalink))


def note_calls(tx: Tx, seqs: Sequence[int], permalink: str) -> None:
    """As `note_card`, for the openings of requests that had none."""
    tx.run(update(audit).where(audit.c.seq.in_(seqs)).values(permalink=permalink))
