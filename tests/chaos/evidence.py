"""What the checker judges: plain records from the people, the agents, the sandbox and the database."""

import json
import re
from dataclasses import dataclass, field

from sqlalchemy import text

from tests.harness import opened_store

# After this long with no sign that an action counted, a person tries again.
PATIENCE_SECONDS = 60


@dataclass
class Act:
    """A click or a typed reply, as the person and the sandbox saw it."""

    person: str
    request: str
    wish: str
    typed: bool
    began: float
    guest: bool = False
    acknowledged: float | None = None
    notices: list[str] = field(default_factory=list)


@dataclass
class CardMark:
    request: str
    revision: int
    version: int


@dataclass
class Post:
    """One of the bot's messages, as the sandbox shows it at the end."""

    thread: str
    text: str
    buttons: list[str] = field(default_factory=list)
    card: CardMark | None = None
    records: list[tuple[int, str]] = field(default_factory=list)  # The number and hash of each audit line.


@dataclass
class Evidence:
    jobs: list
    acts: list[Act]
    journal: list[dict]
    posts: list[Post]
    requests: dict[str, dict]
    events: list[dict]
    outbox: int
    verifications: dict[str, tuple[int, str]]  # Each command's exit code and output.
    mishaps: list[str]  # Crashes, tracebacks and stalls.
    injected: dict[str, int]


def turns_away(notice: str) -> bool:
    """Whether this is a refusal or an apology, after which the person knows to try again."""
    return "was refused" in notice or "nothing was decided" in notice.lower()


def card_mark(blocks: list[dict]) -> CardMark | None:
    found = re.match(r"card:([^:]+):(\d+):(\d+):", blocks[0]["block_id"]) if blocks else None
    return found and CardMark(found[1], int(found[2]), int(found[3]))


def post_of(message) -> Post:
    blocks = message.blocks
    lines = [re.fullmatch(r"audit:(\d+):(\w+)", block["block_id"]) for block in blocks]
    records = [(int(line[1]), line[2]) for line in lines if line]
    return Post(message.thread_ts or message.ts, message.text, message.buttons, card_mark(blocks), records)


def query(url: str, sql: str) -> list:
    with opened_store(url) as store:
        return store.read(lambda tx: tx.run(text(sql)).all())


def stored_requests(url: str) -> dict[str, dict]:
    return {row.id: json.loads(row.state) for row in query(url, "SELECT id, state FROM hilbot_requests")}


def stored_events(url: str) -> list[dict]:
    rows = query(url, "SELECT body, hash FROM hilbot_audit ORDER BY seq")
    return [{**json.loads(row.body), "hash": row.hash} for row in rows]


def outbox_size(url: str) -> int:
    return query(url, "SELECT count(*) FROM hilbot_outbox")[0][0]


def open_requests(url: str) -> int:
    return query(url, "SELECT count(*) FROM hilbot_requests WHERE closed IS NULL")[0][0]
