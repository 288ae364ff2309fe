"""Comparing the chain with the hashes that the bot posted in Slack."""

import re
import sqlite3
from collections import deque
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from rich.progress import Progress

from ...core.admin_events import is_admin_event
from ...core.audit import AuditEvent, stamp_of
from ...core.erasure import erased_by
from ...core.errors import InvalidRequest, SetupError
from ...core.wording import counted
from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.client.reading import CLOSED_TO_THE_BOT, channels, each
from ...slack.outbound.tags import is_own
from ...slack.render.audit_lines import read_audit_marks
from ..records import CLOCK_SKEW_SECONDS, Broken, Link, readable, seconds

_SCHEMA = """
CREATE TABLE chain (seq INTEGER PRIMARY KEY, hash TEXT, owes_line INTEGER);
CREATE TABLE refused (request_id TEXT, person_id TEXT, PRIMARY KEY (request_id, person_id));
CREATE TABLE marks (seq INTEGER, hash TEXT, channel TEXT, thread_ts TEXT, ts TEXT, UNIQUE (seq, hash, ts));
"""
_MOST_NAMED = 10
_MESSAGE_PATH = re.compile(r"/archives/([A-Z0-9_]+)/p([0-9]+)([0-9]{6})/?$")
_OTHER_DATABASE = (
    "Lines from another database on this Slack app look the same, and `hilbot demo --slack` leaves some. "
    "Read each thread. If it is not of this record, pass it over with --skip-thread LINK, "
    "or pass over all earlier lines with --since DATE."
)


@contextmanager
def slack_comparison(since: str | None, skipped_links: Iterable[str]) -> Iterator["SlackComparison"]:
    skipped = {thread_of(link) for link in skipped_links}
    # Slack gives its lines in no order, and they may not fit in memory. An empty name is a private file.
    with closing(sqlite3.connect("")) as database:
        try:
            database.executescript(f"PRAGMA journal_mode=OFF; {_SCHEMA}")
            yield SlackComparison(database, since, skipped)
        except sqlite3.OperationalError as error:
            raise SetupError(f"A temporary file failed: {error}. Set TMPDIR to a folder with room.") from None


class SlackComparison:
    """Call `see` for each link, then `read`, then `conclude`."""

    def __init__(
        self, database: sqlite3.Connection, since: str | None, skipped: set[tuple[str, str]]
    ) -> None:
        self._database = database
        self._since = since
        self._skipped = skipped
        self._channels: set[str] = set()
        self._limits: list[str] = []
        self._last = 0

    def see(self, link: Link, *, may_be_unsent: bool = False) -> None:
        event = link.event
        if event is not None and event.channel:
            self._channels.add(event.channel)
        owes_line = event is not None and self._is_posted(event) and event.at >= (self._since or "")
        self._database.execute(
            "INSERT INTO chain VALUES (?, ?, ?)", (link.seq, link.hash, owes_line and not may_be_unsent)
        )
        self._last = link.seq

    async def read(self, api: SlackApi, identity: Identity, progress: Progress) -> None:
        reader = SlackReader(api, identity, seconds(self._since) if self._since else 0)
        channels = await reader.channels(self._channels)
        task = progress.add_task("Reading Slack", total=len(channels))
        for channel in channels:
            async for mark in reader.marks(channel):
                if (mark.channel, mark.thread_ts) not in self._skipped:
                    self._database.execute("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?)", mark)
                progress.update(task, description=f"Reading Slack, at record {mark.seq}")
            progress.advance(task)
        self._limits = [
            f"Unverifiable: the bot cannot read the channel {channel} ({error})."
            for channel, error in reader.unreadable.items()
        ]
        if self._since:
            self._limits.append(f"Not compared: lines posted before {readable(self._since)}.")
        if self._skipped:
            self._limits.append(f"Not compared: {counted(len(self._skipped), 'thread')} that you skipped.")
        if not reader.can_list_dms:
            self._limits.append(
                "Not read: any DM that the record does not name (that takes the scope im:read)."
            )

    def conclude(self, identity: Identity, *, unsent: Collection[int], exported_at: str | None) -> list[str]:
        if exported_at is not None:
            self._forget_later_lines(exported_at)
        self._raise_if_contradicted(identity)
        lines, reach = self._database.execute("SELECT count(DISTINCT seq), max(seq) FROM marks").fetchone()
        notes = [
            f"Slack confirms it up to record {reach}, with {counted(lines, 'line')}."
            if lines
            else "Slack has no line to compare, so it confirms nothing."
        ]
        lacking = "SELECT seq FROM chain WHERE owes_line AND seq NOT IN (SELECT seq FROM marks) ORDER BY seq"
        waiting = set(unsent)
        reasons = {
            True: "still in the outbox",
            False: "not in Slack (deleted, expired, out of the bot's reach, or never posted)",
        }
        for is_waiting, reason in reasons.items():
            seqs = (seq for (seq,) in self._database.execute(lacking) if (seq in waiting) == is_waiting)
            if named := _some(seqs):
                notes.append(f"Unverifiable, as the line is {reason}: {named}.")
        return notes + self._limits

    def _is_posted(self, event: AuditEvent) -> bool:
        if erased_by(event):  # Nothing is left to tell by. If it has a line, that is still compared.
            return False
        if (event.type, event.kind) == ("HIL_DECISION", "refused"):  # Only a person's first on each request.
            key = ascii(event.request_id), ascii(event.person and event.person.id)
            return self._database.execute("INSERT OR IGNORE INTO refused VALUES (?, ?)", key).rowcount == 1
        if is_admin_event(event):
            return bool(event.channel) and event.kind != "attached"  # A remark's files have no line.
        if event.request_id is not None and event.card is None:  # The rest of these are only tallied.
            return (event.kind, event.data.get("source"), event.data.get("repeat")) == ("deny", "rule", False)
        if event.type == "HIL_EXECUTION":
            return event.kind != "claimed"
        return event.type in ("HIL_DECISION", "HIL_REPORTED")

    def _forget_later_lines(self, exported_at: str) -> None:
        later = self._database.execute(
            "DELETE FROM marks WHERE seq > ? AND CAST(ts AS REAL) > ?",
            (self._last, seconds(exported_at) - CLOCK_SKEW_SECONDS),
        ).rowcount
        if later:
            self._limits.append(
                f"Not compared: {counted(later, 'line')} for records after the export's last."
            )

    def _raise_if_contradicted(self, identity: Identity) -> None:
        threads = self._database.execute(
            "SELECT min(seq), channel, thread_ts, ts, count(*) FROM marks LEFT JOIN chain USING (seq) "
            "WHERE chain.hash IS NOT marks.hash GROUP BY channel, thread_ts ORDER BY 1, ts"
        )
        if not (first := list(islice(threads, _MOST_NAMED))):
            return
        lines = [self._finding(first[0][0]), "These threads disagree with it:"]
        for seq, channel, thread_ts, ts, count in first:
            posted = readable(stamp_of(float(ts)))
            link = identity.permalink(channel, thread_ts)
            lines.append(f"  {link}  {counted(count, 'line')}, from record {seq}, posted {posted}")
        if more := sum(1 for _ in threads):
            lines.append(f"  and {more} more")
        raise Broken("\n".join([*lines, _OTHER_DATABASE]))

    def _finding(self, seq: int) -> str:
        if seq > self._last:
            return (
                f"Record {self._last + 1} is missing: Slack has a line for record {seq}. "
                "The tail was cut, or a backup was restored."
            )
        (agreed,) = self._database.execute("SELECT max(seq) FROM marks WHERE seq < ?", (seq,)).fetchone()
        start = (agreed or 0) + 1
        place = f"Record {seq}" + (f" or an earlier one, from {start} on," * (start < seq))
        return f"{place} is not what the bot posted in Slack. It was rewritten, or a backup was restored."


def _some(seqs: Iterator[int]) -> str:
    """The newest, since old lines expire as a matter of course and a forged record would be recent."""
    if not (newest := deque(enumerate(seqs, 1), _MOST_NAMED)):
        return ""
    count, named = newest[-1][0], ", ".join(str(seq) for _, seq in newest)
    if count > _MOST_NAMED:
        return f"{counted(count, 'record')}, of which the newest are {named}"
    return f"record{'s' * (count > 1)} {named}"


class Mark(NamedTuple):
    seq: int
    hash: str
    channel: str
    thread_ts: str
    ts: str


def thread_of(link: str) -> tuple[str, str]:
    """The channel and thread of a link to any message in it."""
    parts = urlsplit(link.strip().replace("[", "").replace("]", ""))
    if not (found := _MESSAGE_PATH.search(parts.path)):
        raise InvalidRequest(f"--skip-thread is {link!r}. Give a message's link, from Copy link in Slack.")
    return found[1], parse_qs(parts.query).get("thread_ts", [f"{found[2]}.{found[3]}"])[0]


class SlackReader:
    """Finds the bot's audit lines. The database has no say in which threads are read."""

    def __init__(self, api: SlackApi, identity: Identity, since: float) -> None:
        self._api = api
        self._identity = identity
        self._since = since
        self.can_list_dms = "im:read" in (identity.scopes or ())
        self.unreadable: dict[str, str] = {}

    async def channels(self, named: Iterable[str]) -> list[str]:
        """Those that the bot is in, and those that the record names."""
        try:
            return await channels(self._api, self._identity, named)
        except SlackFailure as failure:
            raise failure.for_caller("the list of its channels") from None

    async def marks(self, channel: str) -> AsyncIterator[Mark]:
        """A mark may come more than once."""
        try:
            # All of the history, as an old thread can have new replies.
            async for root in each(self._api, "conversations.history", "messages", channel=channel):
                async for message in self._thread(channel, root):
                    ts = message["ts"]
                    if is_own(message, self._identity) and float(ts) >= self._since:
                        for seq, hash in read_audit_marks(message.get("blocks")):
                            yield Mark(seq, hash, channel, message.get("thread_ts") or ts, ts)
        except SlackFailure as failure:
            if failure.error not in CLOSED_TO_THE_BOT:
                raise failure.for_caller(channel) from None
            self.unreadable[channel] = failure.error

    async def _thread(self, channel: str, root: dict[str, Any]) -> AsyncIterator[dict[str, Any]]:
        yield root
        if root.get("reply_count") and float(root.get("latest_reply", "inf")) >= self._since:
            try:
                async for reply in each(
                    self._api, "conversations.replies", "messages", channel=channel, ts=root["ts"]
                ):
                    yield reply
            except SlackFailure as failure:
                if failure.error != "thread_not_found":  # It was deleted a moment ago.
                    raise
