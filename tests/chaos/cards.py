"""Reading the bot's messages in the sandbox."""

import itertools
import re
from collections.abc import Iterator

from tests.chaos.evidence import CardMark, Post, Row
from tests.chaos.jobs import LABEL
from tests.chaos.tap import blocks_of, text_of

_ROW = re.compile(rf"#(?P<number>\d+)(?P<status>[^#]*?)(?P<label>{LABEL.pattern})")
_ENDED = re.compile("approved|rejected|withdrawn|timed out|started|succeeded|may have run|never ran")


def card_mark(message) -> CardMark | None:
    blocks = blocks_of(message)
    return _mark_in(blocks[0]) if blocks else None


def _mark_in(block: dict) -> CardMark | None:
    found = re.match(r"card:([^:]+):(\d+):(\d+):", block["block_id"])
    return found and CardMark(found[1], int(found[2]), int(found[3]))


def is_open(card) -> bool:
    return not card.deleted and blocks_of(card)[0]["block_id"].endswith(":open")


def rows_of(message) -> list[Row]:
    mark = card_mark(message)
    found = _ROW.finditer(message.text) if mark and mark.revision == 0 else ()
    return [Row(int(row["number"]), row["label"], not _ENDED.search(row["status"])) for row in found]


def posts_in(message) -> Iterator[Post]:
    """The message, and each card that ended unseen and was merged into it, as a heading and a summary."""
    blocks = blocks_of(message)
    lines = [re.fullmatch(r"audit:(\d+):(\w+)", block["block_id"]) for block in blocks]
    records = [(int(line[1]), line[2]) for line in lines if line]
    thread, at = message.thread_ts or message.ts, float(message.ts)
    text = message.text + message.files.get("automatic-calls.txt", b"").decode()
    yield Post(thread, text, message.buttons, card_mark(message), records, rows_of(message), at)
    for heading, summary in itertools.pairwise(blocks[1:]):
        if mark := _mark_in(heading):
            yield Post(thread, text_of([heading, summary], message), message.buttons, mark, at=at)
