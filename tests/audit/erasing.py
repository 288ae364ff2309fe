"""Looking for what an erasure may have left, without the product's own search."""

import asyncio
import json
import os
from pathlib import Path

from sqlalchemy import inspect, text

from hilbot.store.dialects import Sqlite
from tests.harness import opened_store

RULES = '[audit]\nkeep = "30d"\nchannel = "#hil-audit"\n[[allow]]\nname = "reads"\naction = "read*"\n'


def forms(words):
    escaped = json.dumps(words)[1:-1]
    others = json.dumps(escaped)[1:-1], json.dumps(words, ensure_ascii=False)[1:-1]
    return [form.encode() for form in (words, escaped, *others)]


def tables_holding(words):
    found = set()
    with opened_store() as store:
        for name in store.read(lambda tx: inspect(tx.connection).get_table_names()):
            rows = store.read(lambda tx, name=name: tx.run(text(f"SELECT * FROM {name}")).all())
            cells = [cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row]
            if any(form in cell for form in forms(words) for cell in cells):
                found.add(name.removeprefix("hilbot_"))
    return found


def files_holding(words):
    """Of SQLite's. A PostgreSQL database has none to read."""
    with opened_store() as store:
        paths = store.dialect.path.parent.glob("hilbot.db*") if isinstance(store.dialect, Sqlite) else []
    return [path.name for path in paths if any(form in path.read_bytes() for form in forms(words))]


def bots_messages_holding(slack, words):
    people = {person.id for person in (slack.alice, slack.bob, slack.carol)}

    def whole(message):
        shown = json.dumps([message.blocks, message.notification, list(message.files)], ensure_ascii=False)
        return shown.encode() + b"".join(message.files.values())

    return [m for m in slack.messages() if m.user not in people and any(f in whole(m) for f in forms(words))]


def configure(toml):
    Path(os.environ["HILBOT_CONFIG"]).write_text(toml)


def beside(audit):
    """For a test that has a loop running."""
    return lambda *arguments: asyncio.to_thread(audit, *arguments)
