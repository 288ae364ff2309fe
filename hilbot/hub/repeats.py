"""Remembering the calls that people reject, so that a repeat is not taken for a new request."""

import hashlib

from ..core.audit import canonical
from ..core.calls import Call
from ..core.kinds import Approval
from ..core.repeats import Rejection, Repeat
from ..core.request import Request
from ..store import rejections, requests
from ..store.transaction import Tx

_MOST_RECALLED = 5


def recall(tx: Tx, request: Request) -> Repeat | None:
    """For a request that is about to get its card."""
    if not isinstance(approval := request.content, Approval):
        return None
    call = _call(request, approval)
    if not (ids := rejections.latest(tx, call, _MOST_RECALLED)):
        return None
    earlier = sorted(requests.among(tx, ids), key=lambda each: ids.index(each.id))
    latest = [
        Rejection(card=each.number, by=each.ending.by, comment=each.ending.comment)
        for each in earlier
        if each.ending
    ]
    return Repeat(count=rejections.count(tx, call), latest=latest, is_certain=not approval.unseen)


def was_rejected(tx: Tx, call: Call) -> bool:
    content = call.content
    return isinstance(content, Approval) and bool(
        rejections.count(tx, _hash(call.asker, call.run_id, call.channel, content))
    )


def remember(tx: Tx, request: Request) -> None:
    """For a request that has just ended."""
    approval, ending = request.content, request.ending
    if not isinstance(approval, Approval) or ending is None or ending.source != "person":
        return
    if ending.outcome == "rejected":
        rejections.add(tx, _call(request, approval), request.id, ending.at)
    elif request.repeat and request.repeat.is_certain and not request.patch:
        # People have changed their minds about this very call.
        rejections.clear(tx, _call(request, approval))


def _call(request: Request, approval: Approval) -> str:
    return _hash(request.asker, request.run_id, request.run_channel, approval)


def _hash(asker: str, run_id: str, channel: str, approval: Approval) -> str:
    # The agent's reason is left out, as a model words it anew each time. So are people's edits.
    call = [asker, run_id, channel, approval.action, approval.arguments]
    return hashlib.sha256(canonical([*call, sorted(approval.unseen)]).encode()).hexdigest()
