"""An erasure from start to end, and what the operator is told of it."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rich.progress import Progress

from ..core.admin_events import Actor
from ..core.erasure import Findings, Selection
from ..core.errors import HilbotError
from ..core.masking import visible
from ..core.wording import counted
from ..hub.erasure import Eraser, Plan, Track, pruning
from ..slack.client.api import SlackApi, SlackFailure
from ..slack.client.identity import Identity
from ..slack.erasure import Scrubber
from ..store import erasure, metadata, tokens
from ..store.store import Store
from ..store.transaction import Tx

OpenSlack = Callable[[], AbstractAsyncContextManager[tuple[SlackApi, Identity]]]

_MOST_NAMED = 20
_NOUNS = {
    "requests": "request",
    "records": "audit record",
    "files": "stored file",
    "rows": "other row",
    "slack messages": "Slack message",
    "slack files": "Slack file",
}
_OUT_OF_REACH = [
    "Backups, exports, and what webhooks and agents were sent.",
    "Slack's own history of edits and deletions, and notifications that it has sent.",
]
_UNSEARCHED = "Text inside images and compressed files, such as PDF and Office files, which is not searched."


@dataclass
class Outcome:
    is_done: bool
    counts: Counter[str] = field(default_factory=Counter)
    erasure_records: list[int] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)  # What a later try could erase.
    out_of_reach: list[str] = field(default_factory=list)
    to_go_on: str = "Add --yes"
    findings: Findings = field(default_factory=Findings)

    def lines(self) -> Iterator[str]:
        found = [counted(self.counts[name], noun) for name, noun in _NOUNS.items() if self.counts[name]]
        verb = "Erased" if self.is_done else "Would erase"
        yield f"{verb}: {', '.join(found)}." if found else "Found nothing to erase."
        if seqs := self.erasure_records:
            rest = f" and {len(seqs) - 1:,} more" if len(seqs) > 1 else ""
            yield f"The erasure is recorded in audit record {seqs[0]}{rest}."
        yield from map(visible, _found(self.findings))
        for title, items in (("Left, for now", self.unfinished), ("Out of reach", self.out_of_reach)):
            yield from [f"\n{title}:", *(f"  - {item}" for item in items)] if items else []
        if found and not self.is_done:
            yield f"\nNothing was changed. {self.to_go_on} to erase this, which cannot be undone."


def _found(findings: Findings) -> Iterator[str]:
    """Only a preview quotes anything, as the output of the erasure itself may be filed as its proof."""
    for run_id, matches in findings.matches.items():
        yield from ("", f"Matches in run {run_id}:" if run_id else "Matches outside any run:")
        for match, place in matches.items():
            yield f"  - {match.before}«{match.found}»{match.after}  ({place})"
    if longer := sorted(findings.longer):
        yield from ("", f"Not matched: {counted(len(longer), 'longer word')} with the text inside.")
        if findings.is_preview:
            yield from (f"  - {word}" for word in longer)
            yield "To erase one of them, give all of it to --containing."
        else:
            yield "Leave out --yes to see them."
    if findings.is_preview and findings.in_doubt:
        yield from ("", "In doubt, as the text is joined to more:")
        yield from (f"  - {word}" for word in sorted(findings.in_doubt))


def erase_everywhere(
    store: Store,
    selection: Selection,
    by: Actor,
    reason: str,
    slack: OpenSlack | None,
    progress: Progress,
    *,
    rules: Path,
    yes: bool,
) -> Outcome:
    """The database goes first, so that the bot cannot draw the content again."""
    track = partial(_track, progress)
    plan = Plan(store, selection, time.time(), track)
    eraser = Eraser(plan, by, reason)
    outcome = _in_database(eraser, track, yes=yes)
    outcome.findings = selection.findings
    outcome.unfinished += _rules_named(rules, selection)
    outcome.out_of_reach += store.read(partial(_names_kept, selection=selection))
    if yes:
        outcome.out_of_reach += eraser.scrub()
        eraser.wait_for_senders()
    if slack is None:
        outcome.unfinished.append("Slack was not read. Set SLACK_BOT_TOKEN, and run this again.")
    else:
        asyncio.run(_in_slack(slack, eraser, outcome, progress))
    if in_doubt := selection.findings.in_doubt:
        outcome.unfinished.append(
            f"{counted(len(in_doubt), 'word')} in doubt, which the preview lists. Add `--joined erase` if "
            "all are this person's, or `--joined keep` if none is. Or first erase some by their whole text."
        )
    outcome.out_of_reach += _OUT_OF_REACH + [_UNSEARCHED] * bool(selection.text)
    return outcome


def prune_database(store: Store, keep: float, by: Actor, progress: Progress, *, yes: bool) -> Outcome:
    track = partial(_track, progress)
    eraser = pruning(store, keep, by, time.time, track)
    outcome = _in_database(eraser, track, yes=yes)
    if yes:
        eraser.empty_log()
    outcome.to_go_on = "Leave out --dry-run"
    return outcome


def _in_database(eraser: Eraser, track: Track, *, yes: bool) -> Outcome:
    kept = eraser.plan.left
    outcome = Outcome(yes, eraser.done, eraser.erasure_records, _some(kept[:_MOST_NAMED], len(kept)))
    if yes:
        eraser.erase(track)
    else:
        records, requests, files = eraser.plan.counts()
        rows = eraser.count_other_rows(track)
        outcome.counts.update(records=records, requests=requests, files=files, rows=rows)
    return outcome


def _rules_named(path: Path, selection: Selection) -> list[str]:
    try:
        is_held = selection.text is not None and selection.is_in_file(path.read_bytes())
    except OSError:
        return []
    left = f"{path} holds the text, so the next start or reload would put it back in the record."
    return [f"{left} Take it out, reload, and run this again."] * is_held


def _names_kept(tx: Tx, selection: Selection) -> list[str]:
    named = [token.id for token in tokens.every(tx) if selection.holds(token.asker)]
    kept = [f"The names of these tokens, which hold the text: {', '.join(named)}."] * bool(named)
    if selection.text and selection.holds(*erasure.guarding_ids(tx)):
        kept.append("That Slack id as a run's requester or approver, since it says who may decide there.")
    return kept


async def _in_slack(slack: OpenSlack, eraser: Eraser, outcome: Outcome, progress: Progress) -> None:
    plan, scrubber = eraser.plan, None
    try:
        async with slack() as (api, identity):
            if (app := plan.store.read(metadata.bound_app)) not in (None, identity.app):
                raise HilbotError(f"SLACK_BOT_TOKEN is not for this database's app ({app}).")
            before_change = eraser.ensure_recorded if outcome.is_done else None
            scrubber = Scrubber(api, identity, plan.selection, plan, before_change)
            scrubber.on_thread = partial(progress.advance, progress.add_task("Reading Slack", total=None))
            await _visit(scrubber, plan.store, plan.selection.run_id)
    except (SlackFailure, HilbotError) as failure:
        cause = failure.for_caller() if isinstance(failure, SlackFailure) else failure
        outcome.unfinished.append(f"Slack was not finished. {cause} Then run this again.")
    if scrubber is not None:
        done = scrubber.done
        outcome.counts.update({"slack messages": done["messages"], "slack files": done["files"]})
        outcome.unfinished += _some(scrubber.failures, done["failures"])
        if done["people"]:
            title = f"{counted(done['people'], 'message')} by people, which they or a Slack admin can delete:"
            outcome.out_of_reach.append("\n      ".join([title, *_some(scrubber.people, done["people"])]))


async def _visit(scrubber: Scrubber, store: Store, run_id: str | None) -> None:
    if run_id is None:
        await scrubber.everywhere(store.read(erasure.channels))
        return
    for channel, ts, is_shared in store.read(partial(erasure.threads_of_run, run_id=run_id)):
        await scrubber.thread(channel, ts, is_the_runs_own=not is_shared)
    for channel, since in store.read(partial(erasure.channels_with_copies, run_id=run_id)).items():
        for ts in store.read(partial(erasure.runless_roots, channel=channel, since=since)):
            await scrubber.thread(channel, ts)
        await scrubber.channel(channel, since, with_threads=False)


def _some(named: list[str], count: int) -> list[str]:
    return named + [f"And {count - len(named):,} more."] * (count > len(named))


def _track(progress: Progress, items: Iterable[Any], total: int | None, stage: str) -> Iterator[Any]:
    task = progress.add_task(stage, total=total)
    for count, item in enumerate(items):
        if total is None or count % 100 == 0:
            progress.update(task, completed=count)
        yield item
    progress.remove_task(task)
