"""Rows in bulk: copies of those that one real approval left, with fresh ids and times."""

import asyncio
import json
import os
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from hilbot.core.audit import GENESIS, digest_of, link
from hilbot.store import schema

from .hilbot_setups import opened_store

TABLES = [table.name for table in (schema.threads, schema.runs, schema.requests, schema.posts, schema.audit)]
_SECONDS_APART = 10
_BATCH = 2000
# Ids, and the whole seconds of times. Slack's `ts` and its permalinks begin with such seconds too.
_VARYING = re.compile(
    r"(\b[0-9a-f]{32}\b|\b[0-9a-f]{12}\b|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|(?<![\w.])p?\d{10}(?=\.|\d{6}\b))"
)

Rows = dict[str, list[dict[str, Any]]]


class Backfill:
    def __init__(self, sample_folder: Path, folder: Path, events_in_the_end: int) -> None:
        with opened_store(sample_folder) as store, closing(sqlite3.connect(store.dialect.path)) as sample:
            sample.row_factory = sqlite3.Row
            rows = {name: [dict(row) for row in sample.execute(f"SELECT * FROM {name}")] for name in TABLES}
        with opened_store(folder) as store:
            store.migrate()
            self._path = store.dialect.path
        self._pieces = _VARYING.split(json.dumps(rows))  # Every second piece varies.
        self._events_each = len(rows[schema.audit.name])
        self._decisions_in_the_end = events_in_the_end // self._events_each
        self._decisions, self._head = 0, GENESIS

    async def fill_to(self, events: int) -> None:
        with closing(sqlite3.connect(self._path)) as database:
            # Both last only as long as this connection.
            database.executescript("PRAGMA synchronous=OFF; PRAGMA cache_size=-500000")
            while (missing := events // self._events_each - self._decisions) > 0:
                _insert(database, list(self._next_decisions(min(missing, _BATCH))))
                await asyncio.sleep(0)  # So that Ctrl-C is heard.
            database.commit()
        # Or the kernel would still be writing this out while hilbot's commits are being timed.
        with self._path.open("rb+") as file:
            os.fsync(file.fileno())

    def _next_decisions(self, count: int) -> Iterator[Rows]:
        for _ in range(count):
            age = (self._decisions_in_the_end - self._decisions) * _SECONDS_APART
            rows = _copy(self._pieces, age)
            for event in rows[schema.audit.name]:
                self._chain(event, seq=self._decisions * self._events_each + event["seq"])
            self._decisions += 1
            rows[schema.requests.name][0]["change"] = self._decisions
            yield rows

    def _chain(self, event: dict[str, Any], seq: int) -> None:
        body = event["body"].replace(f'"seq":{event["seq"]},', f'"seq":{seq},')
        digest = digest_of(event["salt"], body)
        event.update(seq=seq, body=body, digest=digest, previous=self._head, hash=link(self._head, digest))
        self._head = event["hash"]


async def copy_open_request(folder: Path, count: int) -> None:
    """Into a running server's database, each with its own run and thread. Slack has no card for them."""
    with opened_store(folder) as store, closing(sqlite3.connect(store.dialect.path, timeout=60)) as database:
        database.row_factory = sqlite3.Row
        request = dict(database.execute(f"SELECT * FROM {schema.requests.name}").fetchone())
        rows = {schema.requests.name: [request]}
        for table, column in ((schema.threads, "id"), (schema.runs, "thread_id")):
            found = database.execute(f"SELECT * FROM {table.name} WHERE {column} = ?", [request["thread_id"]])
            rows[table.name] = [dict(row) for row in found]
        pieces = _VARYING.split(json.dumps(rows))
        for start in range(0, count, _BATCH):
            _insert(database, [_copy(pieces, n + 1) for n in range(start, min(start + _BATCH, count))])
            database.commit()
            await asyncio.sleep(0.1)  # The server must get the lock too.
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _copy(pieces: list[str], age: int) -> Rows:
    fresh = {piece: _renewed(piece, age) for piece in set(pieces[1::2])}
    return json.loads("".join(fresh[piece] if n % 2 else piece for n, piece in enumerate(pieces)))


def _insert(database: sqlite3.Connection, batch: list[Rows]) -> None:
    for name, (first, *_) in batch[0].items():
        database.executemany(
            f"INSERT INTO {name} VALUES ({','.join('?' * len(first))})",
            [tuple(row.values()) for rows in batch for row in rows[name]],
        )


def _renewed(piece: str, age: int) -> str:
    if len(piece) in (12, 32):
        return secrets.token_hex(len(piece) // 2)
    if "T" in piece:
        return (datetime.fromisoformat(piece) - timedelta(seconds=age)).isoformat()
    return f"{piece[:-10]}{int(piece[-10:]) - age}"
