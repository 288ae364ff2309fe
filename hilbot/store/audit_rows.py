"""How an audit record is stored: hashes as bytes, and the body without what the row says already.

The column `rest` has the JSON of the event's values, a line for each, in the order of their names. A line is
empty if its value is in the column of that name. Reading puts the hashed text together again, byte for byte,
so a change to such a column is a change to the body.
"""

from collections.abc import Mapping, Sequence
from json.encoder import encode_basestring_ascii as quote
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, LargeBinary, cast, select

from ..core.audit import AuditEvent, canonical
from ..core.erasure import NO_SALT
from .schema import audit

_FIELDS = sorted(AuditEvent.model_fields)
_IN_COLUMNS = frozenset({"asker", "at", "kind", "request_id", "run_id", "type"})


class Row(NamedTuple):
    """What was hashed, as an export has it, then the permalink, and then `audit_write.Columns`."""

    seq: int
    body: str
    salt: str
    digest: str
    previous: str
    hash: str
    permalink: str | None
    at: str
    type: str
    kind: str
    run_id: str
    person_id: str | None
    request_id: str | None
    action: str | None
    asker: str | None


def as_bytes(name: str) -> ColumnElement[bytes]:
    """In SQLite, a column that was tampered with can hold any type."""
    return cast(audit.c[name], LargeBinary).label(name)


IS_ERASED = audit.c.salt.is_(None)
HAS_CONTENT = audit.c.salt.is_not(None)
WHOLE = select(
    *(audit.c.seq, audit.c.rest),
    *map(as_bytes, Row._fields[2:6]),
    *(audit.c[name] for name in Row._fields[6:]),
)


def rest_of(event: Mapping[str, Any]) -> str:
    lines = []
    for name in _FIELDS:
        if (value := event[name]) is None:
            lines.append("null")
        elif type(value) is str:
            lines.append("" if value and name in _IN_COLUMNS else quote(value))
        elif type(value) is int or value in ([], {}):  # As JSON has it, and far quicker.
            lines.append(str(value))
        else:
            lines.append(canonical(value))
    return "\n".join(lines)


def body_of(rest: str, columns: Sequence[Any]) -> str:
    """`columns` are as `audit_write.Columns`. Any other `rest` than a line for each value is a whole body."""
    if len(line := rest.split("\n")) != len(_FIELDS):
        return rest
    at, type, kind, run_id, _, request_id, _, asker = columns
    return (
        f'{{"asker":{line[0] or quote(str(asker))},"at":{line[1] or quote(str(at))},"card":{line[2]},'
        f'"channel":{line[3]},"data":{line[4]},"kind":{line[5] or quote(str(kind))},"person":{line[6]},'
        f'"policies":{line[7]},"request_id":{line[8] or quote(str(request_id))},"requester":{line[9]},'
        f'"revision":{line[10]},"run_id":{line[11] or quote(str(run_id))},"seq":{line[12]},'
        f'"shown":{line[13]},"type":{line[14] or quote(str(type))},"version":{line[15]},"via":{line[16]}}}'
    )


def read(stored: Sequence[Any]) -> Row:
    """Of a row that `WHOLE` selects."""
    seq, rest, salt, digest, previous, hash, permalink, *columns = stored
    return Row(
        seq,
        body_of(str(rest), columns),
        NO_SALT if salt is None else salt.hex() or "-",  # Only null marks an erasure.
        (digest or b"").hex(),
        (previous or b"").hex(),
        (hash or b"").hex(),
        permalink if isinstance(permalink, str) else None,
        *columns,
    )
