"""What the checker judges: plain records from the people, the agents, the sandbox and the database."""

import json
import re
from dataclasses import dataclass, field

from sqlalchemy import text

from tests.chaos.jobs import LABEL
from tests.harness import opened_store

# After this long with no sign that an action counted, a person tries again.
PATIENCE_SECONDS = 60


_ROW = re.compile(rf"#(?P<number>\d+)(?P<status>[^#]*?)(?P<label>{LABEL.pattern})")
_ENDED = re.compile("approved|rejected|withdrawn|timed out|started|succeeded|may have run|never ran")


@dataclass
class Row:
    """A call on a shared card."""

    number: int
    label: str
    waits: bool = False


@dataclass
class Terms:
    """What a person chose for a grant. They always leave `invoice` free, and all else pinned."""

    seconds: int
    uses: int | None


@dataclass
class Act:
    """A click, dialog or typed reply, as the person and the sandbox saw it.

    A press on a shared card is one of these for each row that it was meant for.
    """

    person: str
    request: str
    wish: str
    typed: bool
    began: float
    guest: bool = False
    acknowledged: float | None = None
    notices: list[str] = field(default_factory=list)
    row: Row | None = None  # All that the person knew of `request`, which is looked up at the end.
    terms: Terms | None = None


@dataclass
class CardMark:
    request: str
    revision: int  # 0 on a shared card, whose `request` is its first call.
    version: int


@dataclass
class Post:
    """One of the bot's messages, as the sandbox shows it at the end."""

    thread: str
    text: str
    buttons: list[str] = field(default_factory=list)
    card: CardMark | None = None
    records: list[tuple[int, str]] = field(default_factory=list)  # The number and hash of each audit line.
    rows: list[Row] = field(default_factory=list)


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
    steering: list[Act] = field(default_factory=list)  # Stops and revocations, by a request of their run.


def turns_away(notice: str) -> bool:
    """Whether this is a refusal or an apology, after which the person knows to try again."""
    return "was refused" in notice or "nothing was decided" in notice.lower()


def card_mark(blocks: list[dict]) -> CardMark | None:
    found = re.match(r"card:([^:]+):(\d+):(\d+):", blocks[0]["block_id"]) if blocks else None
    return found and CardMark(found[1], int(found[2]), int(found[3]))


def rows_of(message) -> list[Row]:
    mark = card_mark(message.blocks)
    found = _ROW.finditer(message.text) if mark and mark.revision == 0 else ()
    return [Row(int(row["number"]), row["label"], not _ENDED.search(row["status"])) for row in found]


def post_of(message) -> Post:
    blocks = message.blocks
    lines = [re.fullmatch(r"audit:(\d+):(\w+)", block["block_id"]) for block in blocks]
    records = [(int(line[1]), line[2]) for line in lines if line]
    thread = message.thread_ts or message.ts
    return Post(thread, message.text, message.buttons, card_mark(blocks), records, rows_of(message))


def request_in(row: Row, requests: dict[str, dict]) -> str:
    """The id of the request that a row shows, or "" if there is none."""
    for name, request in requests.items():
        if (
            request["number"] == row.number
            and request["content"].get("arguments", {}).get("invoice") == row.label
        ):
            return name
    return ""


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
