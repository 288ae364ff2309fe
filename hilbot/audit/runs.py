"""What each active run is doing, for `hilbot runs`."""

import time
from functools import partial

from ..core.audit import stamp_of
from ..core.erasure import RUNNING_SECONDS
from ..store import audit_read, audit_write, requests, stops
from ..store.store import Store
from . import listing, words
from .history import History
from .query import Query
from .records import readable
from .stored import Search

HEADINGS = ("Run", "Asker", "Latest call", "State", "Since", "Link")

_LONGEST_CALL = 120


def active_runs(store: Store) -> list[tuple[str, ...]]:
    """Those that wait for a person or did anything in the last hour, with the latest last."""
    latest = store.read(partial(audit_read.latest_of_runs, since=stamp_of(time.time() - RUNNING_SECONDS)))
    # A card that waits says more of its run than any call that went by it.
    waiting = sorted(store.read(requests.all_open), key=lambda request: request.opened_seq)
    latest |= {(request.asker, request.run_id): request.opened_seq for request in waiting}
    search = Search(store, Query(), store.read(audit_write.head)[0])
    return [
        _row(store, history) for history in search.histories_at(sorted(latest.values())) if history.events
    ]


def _row(store: Store, history: History) -> tuple[str, ...]:
    last = history.events[-1]
    if store.read(lambda tx: stops.in_force(tx, last.asker, last.run_id)):
        state = "stopped"
    elif history.outcome == "open":
        state = "waiting"
    else:
        result = None if history.result == "not_tracked" else words.result(history)
        state = (result or words.title(history.outcome)).lower()
    link = history.link or store.read(lambda tx: audit_read.latest_link(tx, last.asker, last.run_id))
    call = listing.cut(words.request_subject(history), _LONGEST_CALL)
    return last.run_id, last.asker, call, state, readable(last.at), link or ""
