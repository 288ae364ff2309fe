"""A long audit log, made of copies of a short real one."""

import json
import re
import secrets
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from hilbot.core.audit import AuditEvent, digest_of, link
from hilbot.store import schema
from hilbot.store.audit_rows import body_of
from hilbot.store.audit_write import Columns

from .hilbot_setups import opened_store

_AUDIT = schema.audit.name
_SEQ_LINE = sorted(AuditEvent.model_fields).index("seq")
_SECONDS_APART = 10
_VARYING = re.compile(r"(\b[0-9a-f]{32}\b|\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)")  # Ids and times.


def database_in(folder: Path) -> closing[sqlite3.Connection]:
    with opened_store(folder) as store:
        database = sqlite3.connect(store.dialect.path)
    database.row_factory = sqlite3.Row
    return closing(database)


def copy_run(database: sqlite3.Connection, run_id: str, records: int) -> None:
    """Add about so many records, with fresh ids, later times and an unbroken chain."""
    run = database.execute(f"SELECT * FROM {_AUDIT} WHERE run_id = ? ORDER BY seq", [run_id]).fetchall()
    pieces = _VARYING.split(json.dumps([dict(row) for row in run], default=len))  # Every second one varies.
    seq, head = database.execute(f"SELECT seq, lower(hex(hash)) FROM {_AUDIT} ORDER BY seq DESC").fetchone()
    for number in range(1, records // len(run) + 1):
        fresh = {piece: _renewed(piece, number * _SECONDS_APART) for piece in set(pieces[1::2])}
        for row in json.loads("".join(fresh[piece] if n % 2 else piece for n, piece in enumerate(pieces))):
            seq += 1
            lines = row["rest"].split("\n")
            lines[_SEQ_LINE] = str(seq)
            rest, salt = "\n".join(lines), secrets.token_hex(16)
            digest = digest_of(salt, body_of(rest, [row[name] for name in Columns._fields]))
            hashes = {"salt": salt, "digest": digest, "previous": head, "hash": (head := link(head, digest))}
            row.update({name: bytes.fromhex(value) for name, value in hashes.items()}, seq=seq, rest=rest)
            database.execute(f"INSERT INTO {_AUDIT} VALUES ({','.join('?' * len(row))})", [*row.values()])
    database.commit()


def repeat_rows(database: sqlite3.Connection, after: int, records: int) -> None:
    """Repeat the rows beyond `after` until there are so many. This is quick, and breaks the chain."""
    database.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF; PRAGMA cache_size=-200000")
    (last,) = database.execute(f"SELECT max(seq) FROM {_AUDIT}").fetchone()
    changed = {"seq": "seq + :shift", "run_id": ":shift || run_id", "request_id": ":shift || request_id"}
    names = [row["name"] for row in database.execute(f"PRAGMA table_info({_AUDIT})")]
    copy = f"SELECT {', '.join(changed.get(name, name) for name in names)} FROM {_AUDIT}"
    for shift in range(last - after, records, last - after):
        database.execute(
            f"INSERT INTO {_AUDIT} {copy} WHERE seq > :after AND seq <= :last",
            {"shift": shift, "after": after, "last": min(last, after + records - shift)},
        )
    database.commit()
    database.execute("PRAGMA journal_mode=WAL")


def _renewed(piece: str, seconds: int) -> str:
    if "T" in piece:
        return (datetime.fromisoformat(piece) + timedelta(seconds=seconds)).isoformat()
    return secrets.token_hex(len(piece) // 2)
