"""Noticing that the database is behind, as after a restored backup, and stopping everything.

The sign is an audit record that it once had and now lacks. The hash kept outside it can show that, and so
can the bot's own audit lines, cards and other posts in a thread.
"""

import logging
import re
import time

from ..core.admin_events import Actor
from ..core.kinds import Approval
from ..core.protocol import NewRequest
from ..core.request import Request
from ..core.stops import ALL, Stop
from ..core.wire import new_id
from ..effects.agent_tools import KNOWN_TOOLS
from ..store import audit_write, metadata, requests, threads
from ..store.last_hash import LastHash, Seen
from ..store.store import Store
from ..store.threads import Thread
from ..store.transaction import Tx
from . import stops

log = logging.getLogger("hilbot")

LOST_REPLY = (
    "hilbot's database was restored from a backup after you wrote that, so it counts for nothing now. "
    "If it still matters, send it again."
)
_MAY_HAVE_RUN = "This call may have run already: it was first asked before hilbot's database was restored."
_MAY_BE_FORGOTTEN = (
    "hilbot's database was restored, and has forgotten a time that began at {since}. "
    "If the agent first asked for this call then, it may have run already."
)
_FORGOTTEN_SECONDS = 3 * 86_400  # An agent may retry a call of the lost time even after a weekend.
_REASON = (
    "hilbot's database is behind, as after a restored backup. An operator must check what it has forgotten. "
    "`hilbot stop --list` says how."
)
_WHAT_TO_CHECK = """\
The database is behind, as after a restored backup. It has forgotten what happened after {since}.
So every run is stopped, unused approvals and grants are void, and no earlier reply counts. Before you go on:
1. If there is a newer backup, or HILBOT_DATABASE_URL names an old copy, use the right database.
2. Find the calls that ran since then, as agents may ask for them again. `hilbot audit verify --slack` links \
to their threads. Calls that a rule allowed are only in the agents' own logs.
3. Revoke again each token that was revoked since then (`hilbot token list`), and replace any that was made.
4. Repeat each stop (`hilbot stop RUN`) and each erasure since then.
5. Restart agents that still wait on a card from that time.
Then run `hilbot resume --all`. Keyed calls then need a person for 3 days, \
and each budget is full for one window."""
_TAG = re.compile(r"(?P<chain>\w+)-(?P<seq>[0-9]{1,18})-(?P<hash>\w+)-(?P<cards>[0-9]{1,9})-")
_BY = Actor(operator="hilbot")
_LOST_SINCE = "lost_since"  # A fact.


def watch(store: Store) -> None:
    """From now on, each of the store's writes first checks the hash that is kept outside it."""
    store.last_hash = LastHash(store.dialect, _stop_everything)


def new_tag(tx: Tx, thread: Thread) -> str:
    """A post's tag names the last audit record, and its chain, as two databases may post in one thread."""
    seq, hash = audit_write.head(tx)
    return f"{audit_write.chain_name(tx) or ''}-{seq}-{hash[:12]}-{thread.cards}-{new_id()}"


def check_post(tx: Tx, tag: str, channel: str, root: str, ts: str) -> None:
    """For a post of the bot's own that the database does not know of."""
    if (named := _TAG.match(tag)) and named["chain"] == audit_write.chain_name(tx):
        seen = Seen(int(named["seq"]), named["hash"], float(ts))
        if not seen.is_in_chain(tx):
            _stop_everything(tx, seen)
            # A lost card still shows, and a reply that names it must not reach a new card with its number.
            if (thread := threads.at(tx, channel, root)) and thread.cards < int(named["cards"]):
                threads.change(tx, thread.id, cards=int(named["cards"]))


def is_lost(tx: Tx, at: float) -> bool:
    """Whether a restore has been noticed since then, so that what followed may be forgotten."""
    return at <= metadata.lost_until(tx)


def warn_if_lost(tx: Tx, earlier: Request) -> None:
    """For a request whose key a new one takes. Its warning passes to that one, which then needs a person."""
    if isinstance(earlier.content, Approval) and is_lost(tx, earlier.opened_at):
        earlier.warning = earlier.warning or _MAY_HAVE_RUN


def warning_for_key(tx: Tx, new: NewRequest, now: float) -> str | None:
    """Nothing tells a key that was first asked in the lost time from a new one, so its call needs a person.

    A coding agent's key is the id of one use of a tool. Once that has run, the agent never asks for it again.
    Any adapter can send effects, so only a call to such an agent's own tools is taken for one.
    """
    content = new.content
    is_own_tool = content.is_coding_agents and content.action_name in KNOWN_TOOLS
    may_return = new.key is not None and isinstance(content, Approval) and not is_own_tool
    if may_return and is_lost(tx, now - _FORGOTTEN_SECONDS):
        return _MAY_BE_FORGOTTEN.format(since=metadata.get(tx, _LOST_SINCE))
    return None


def what_to_check(tx: Tx, stop: Stop | None) -> str | None:
    """For the operator, if a restore is what made the stop."""
    return _WHAT_TO_CHECK.format(since=metadata.get(tx, _LOST_SINCE)) if stop and stop.by == _BY else None


def _stop_everything(tx: Tx, lost: Seen) -> None:
    if is_lost(tx, lost.at):  # Other threads and other replicas show the same loss, even after a resume.
        return
    now = time.time()
    metadata.put(tx, _LOST_SINCE, _last_time_in_step(tx, lost))
    metadata.put(tx, metadata.LOST_UNTIL, repr(max(now, lost.at)))
    # Waiting agents hold change numbers from the lost time, and hear only of higher ones.
    metadata.put(tx, requests.HIGHEST_ERASED_CHANGE, str(max(requests.last_change(tx), int(now * 1000))))
    log.error("%s", what_to_check(tx, stops.stop(tx, now, ALL, ALL, _BY, _REASON, now)))


def _last_time_in_step(tx: Tx, lost: Seen) -> str:
    """A thread may show the loss only after the restored database has gained records of its own."""
    return audit_write.last_time_before(tx, lost.seq, lost.at)[:19].replace("T", " ") + " UTC"
