"""Checking the database or an export, alone or against what is kept elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rich.progress import Progress

from ...core.audit import GENESIS
from ...core.errors import SetupError
from ...slack.client.identity import Identity
from ...store import app_binding, audit_read
from ..dates import CLOCK_SKEW_SECONDS, readable, seconds
from ..export.jsonl import Export
from ..ledger import loaded
from ..query import Query
from ..stored_chain import StoredChain, search
from ..wording import counted
from .chain import Broken, Link
from .checkpoints import Anchors, Checkpoint, checkpoint_of
from .slack import SlackComparison

_UNANCHORED = "A chain alone cannot show a cut tail or a full rewrite. Add --slack or --checkpoint for that."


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
        if (app := stored.store.read(app_binding.bound_app)) not in (None, identity.app):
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
    if (
        export.omitted
        and header.has_erasures
        and (wanted.runs or wanted.people or wanted.asks_about_requests)
    ):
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
    originals, chosen = _originals(stored), _chosen(stored, wanted, export.header.last_seq, progress)
    for link in export.links():
        if (original := next(originals, None)) is None:
            raise Broken(f"Record {link.seq} is in the file, and missing from the database.")
        if original.hash != link.hash:
            raise Broken(f"Record {link.seq} differs between the file and the database.")
        is_wanted = original.event is not None and wanted.matches(original.event)
        if wanted.needs_histories:
            is_wanted = next(chosen, False)
        if link.event is None and is_wanted:
            raise Broken(f"Record {link.seq} was removed: it is left out, and matches the filter ({wanted}).")
        yield link
    following = next(originals, Link(0, GENESIS)).event
    if following and seconds(following.at) < seconds(export.header.exported_at) - CLOCK_SKEW_SECONDS:
        raise Broken(f"Record {following.seq} is missing: the database had it before the export was made.")


def _chosen(stored: StoredChain, wanted: Query, last_seq: int, progress: Progress) -> Iterator[bool]:
    """For each record, whether the query kept it when the chain ended at `last_seq`."""
    then = takewhile(lambda record: record.seq <= last_seq, search(stored.store, Query()))
    with loaded(stored.store, then, wanted, progress) as ledger:
        yield from (not (record.is_omitted or record.is_erased) for record in ledger.marked())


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
