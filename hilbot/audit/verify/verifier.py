"""Checking the database or an export, alone or against what is kept elsewhere."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from rich.progress import Progress

from ...core.audit import GENESIS
from ...core.erasure import erased_by
from ...core.errors import InvalidRequest, SetupError
from ...core.wording import counted
from ...slack.client.identity import Identity
from ...store import audit_read, metadata
from ...textfile import read_text
from ..export.jsonl import Export, Hash
from ..query import Query
from ..records import CLOCK_SKEW_SECONDS, Broken, Link, Stamp, readable, seconds
from ..stored import Search, StoredChain
from .slack import SlackComparison

_UNANCHORED = "A chain alone cannot show a cut tail or a full rewrite. Add --slack or --checkpoint for that."


class Checkpoint(BaseModel):
    """An anchor kept outside the database. It vouches for its record and for every record before it."""

    format: Literal["hilbot-audit-checkpoint"]
    version: Literal[1]
    at: Stamp
    seq: int = Field(ge=0)
    hash: Hash


def checkpoint_of(link: Link, at: str) -> Checkpoint:
    return Checkpoint(format="hilbot-audit-checkpoint", version=1, at=at, seq=link.seq, hash=link.hash)


def read_checkpoints(path: Path) -> list[Checkpoint]:
    found = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            found += [Checkpoint.model_validate_json(line)] if line.strip() else []
        except ValueError:
            raise InvalidRequest(
                f"Line {number} of {path} is not a checkpoint. Give the output of `hilbot audit checkpoint`."
            ) from None
    if not found:
        raise InvalidRequest(f"{path} is empty. Give the output of `hilbot audit checkpoint`.")
    return found


class Anchors:
    """Compares checkpoints with the chain as it goes by."""

    def __init__(self, checkpoints: Iterable[Checkpoint]) -> None:
        self._ahead = sorted(checkpoints, key=lambda checkpoint: -checkpoint.seq)
        self._reached: Checkpoint | None = None
        self.see(Link(0, GENESIS))

    def see(self, link: Link) -> None:
        while self._ahead and self._ahead[-1].seq == link.seq:
            checkpoint = self._ahead.pop()
            if checkpoint.hash != link.hash:
                first = self._reached.seq + 1 if self._reached else 1
                place = f"Record {link.seq}" + (f" or an earlier one, from {first} on," * (first < link.seq))
                raise Broken(
                    f"{place} was rewritten: the hash differs from the checkpoint of "
                    f"{readable(checkpoint.at)}. Or that checkpoint is of another database."
                )
            self._reached = checkpoint

    def conclude(self, last: int, exported_at: str | None) -> list[str]:
        for checkpoint in self._ahead:
            if exported_at is None or checkpoint.at <= exported_at:
                raise Broken(
                    f"Record {last + 1} is missing: the checkpoint of {readable(checkpoint.at)} reaches "
                    f"record {checkpoint.seq}. The tail was cut, or a backup was restored."
                )
        if self._reached is None and self._ahead:
            raise InvalidRequest(
                f"The export ends at record {last}, and the checkpoint is of the later record "
                f"{self._ahead[-1].seq}, so they cannot be compared. "
                "Use an earlier checkpoint or a newer export."
            )
        if self._reached is None:
            return []
        notes = [
            f"The checkpoint of {readable(self._reached.at)} confirms it up to record {self._reached.seq}."
        ]
        if self._ahead:
            notes.append(
                f"Not compared: checkpoints made after the export, up to record {self._ahead[0].seq}."
            )
        return notes


@dataclass(frozen=True)
class Slack:
    comparison: SlackComparison
    read: Callable[[], Identity]  # Reads Slack into the comparison, and returns the bot's identity.


def make_checkpoint(stored: StoredChain, progress: Progress) -> Checkpoint:
    """Verify the chain first, because a checkpoint of a broken chain would vouch for the damage."""
    return checkpoint_of(_follow(stored.links(), stored.extent.rows, [], progress), stored.opened_at)


def verify_database(
    stored: StoredChain, checkpoints: Sequence[Checkpoint], slack: Slack | None, progress: Progress
) -> list[str]:
    """Return notes on what was and was not confirmed. Raises `Broken` at the first fault."""
    anchors = Anchors(checkpoints)
    last = _follow(stored.links(), stored.extent.rows, _watchers(anchors, slack), progress)
    notes = anchors.conclude(last.seq, None)
    if slack:
        unsent = stored.store.read(audit_read.unsent)
        identity = slack.read()
        if (app := stored.store.read(metadata.bound_app)) not in (None, identity.app):
            raise SetupError(
                f"This database belongs to another Slack app ({app}), and SLACK_BOT_TOKEN is for "
                f"{identity.app}. Use that app's token."
            )
        for last in stored.newer_links():  # The bot may have posted these while Slack was being read.
            slack.comparison.see(last, may_be_unsent=True)
        notes += slack.comparison.conclude(identity, unsent=unsent, exported_at=None)
    return [_whole(last), *_erased(stored.erased), *(notes or [_UNANCHORED])]


def verify_export(
    export: Export,
    stored: StoredChain | None,
    checkpoints: Sequence[Checkpoint],
    slack: Slack | None,
    progress: Progress,
) -> list[str]:
    header, anchors = export.header, Anchors(checkpoints)
    wanted = header.query
    links = export.links() if stored is None else _compared(export, stored, wanted, progress)
    last = _follow(links, header.last_seq, _watchers(anchors, slack), progress)
    notes = anchors.conclude(last.seq, header.exported_at)
    if slack:
        notes += slack.comparison.conclude(slack.read(), unsent=(), exported_at=header.exported_at)
    about = [f"The file says that it was exported at {readable(header.exported_at)}."]
    if not wanted.keeps_all:
        about.append(f"It is filtered ({wanted}): {export.kept:,} in full, {export.omitted:,} left out.")
    if export.omitted and header.has_erasures and wanted.asks_about_content:
        about.append("Erased calls may be left out, as a filter cannot judge what an erased record held.")
    if stored is not None:
        newer = counted(stored.extent.seq - last.seq, "newer record")
        about.append(f"It matches the database, and its filter was kept. The database has {newer}.")
    elif export.omitted:
        about.append("The file cannot prove that those left out miss the filter. Add --database for that.")
    return [_whole(last), *_erased(export.erased), *about, *(notes or [_UNANCHORED])]


def _watchers(anchors: Anchors, slack: Slack | None) -> list[Callable[[Link], None]]:
    return [anchors.see, slack.comparison.see] if slack else [anchors.see]


def _follow(
    links: Iterator[Link], total: int, watchers: Sequence[Callable[[Link], None]], progress: Progress
) -> Link:
    last = Link(0, GENESIS)
    for last in progress.track(links, total, description="Checking records"):
        for see in watchers:
            see(last)
    return last


def _compared(export: Export, stored: StoredChain, wanted: Query, progress: Progress) -> Iterator[Link]:
    # The search goes by the columns, and `originals` raises if one of them was changed.
    originals, search = _originals(stored), Search(stored.store, wanted, export.header.last_seq)
    chosen = search.choose_all(progress) if wanted.needs_histories else None
    for link in export.links():
        if (original := next(originals, None)) is None:
            raise Broken(f"Record {link.seq} is in the file, and missing from the database.")
        if original.hash != link.hash:
            raise Broken(f"Record {link.seq} differs between the file and the database.")
        assert original.event is not None
        if chosen is None:
            is_wanted = wanted.matches(original.event)
        else:
            is_wanted = link.seq in chosen and not erased_by(original.event)
        if link.event is None and is_wanted:
            raise Broken(f"Record {link.seq} was removed: it is left out, and matches the filter ({wanted}).")
        yield link
    following = next(originals, Link(0, GENESIS)).event
    if following and seconds(following.at) < seconds(export.header.exported_at) - CLOCK_SKEW_SECONDS:
        raise Broken(f"Record {following.seq} is missing: the database had it before the export was made.")


def _originals(stored: StoredChain) -> Iterator[Link]:
    try:
        yield from stored.links()
    except Broken as fault:
        raise Broken(f"In the database: {fault}") from None


def _erased(count: int) -> list[str]:
    return [f"Erased, as its erasure records state: the content of {counted(count, 'record')}."] * bool(count)


def _whole(last: Link) -> str:
    if last.seq == 0:
        return "OK: there are no records."
    return f"OK: the chain of {counted(last.seq, 'record')} is whole. Its last hash is {last.hash}."
