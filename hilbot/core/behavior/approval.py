"""Approving, editing or rejecting a call, and the one use of its approval."""

from pydantic import JsonValue

from ..actions import Action, Approve, Attempt, Begin, Reject
from ..change import Change
from ..errors import InvalidRequest
from ..kinds import Approval
from ..request import Request
from ..results import Claim, Result, Use
from .base import NOT_CLAIMABLE, NOT_CLAIMED, Behavior


class ApprovalBehavior(Behavior[Approval]):
    def offers(self, action: Action, request: Request) -> bool:
        match action:
            case Approve(patch=patch):
                return not patch or (
                    self.content.editable
                    and patch.keys() <= self.content.arguments.keys() - set(self.content.locked)
                )
            case Begin("choose"):
                return request.card.batch_id is not None
            case Begin("edit"):
                return self.content.editable
            case Reject() | Begin("note" | "grant"):
                return True
        return False

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        # A "no" always counts. Refusing it as stale would let someone's edit carry the call past it.
        is_rejection = isinstance(action, Reject) or action == Begin("note")
        if not is_rejection and not change.is_current(attempt):
            return
        if isinstance(action, Reject):
            _reject(change, attempt, action)
        elif attempt.review.refusal:
            change.refuse(attempt, attempt.review.refusal)
        elif isinstance(action, Approve):
            _approve(change, attempt, action)

    def claim(self, change: Change, claim: Claim) -> None:
        request = change.request
        if request.ending is None or request.ending.outcome != "approved":
            raise InvalidRequest(NOT_CLAIMABLE)
        if request.use is None:
            request.use = Use(token=claim.token)
            change.record("HIL_EXECUTION", "claimed", posted=False, detail="")
            change.changed = True

    def report(self, change: Change, result: Result) -> None:
        use = change.request.use
        if use is None or use.token != result.token:
            raise InvalidRequest(NOT_CLAIMED)
        if use.status == "claimed":
            use.status = result.status
            change.record("HIL_EXECUTION", result.status, detail=result.detail)
            change.changed = True


def _reject(change: Change, attempt: Attempt, action: Reject) -> None:
    who = attempt.person.who
    change.record("HIL_DECISION", "reject", who, attempt.via, comment=action.comment, final=True)
    change.end("rejected", slack_time=attempt.at, comment=action.comment, by=[who])


def _approve(change: Change, attempt: Attempt, action: Approve) -> None:
    request = change.request
    kind, details = "approve", dict[str, JsonValue](comment=action.comment)
    if action.patch:
        kind, details = "edit", {"before": {name: request.arguments[name] for name in action.patch}}
        details["after"] = action.patch
        request.edit(attempt.person.who, action.patch)
        request.votes = []
        request.revision += 1
        request.card.revision_shown = None
        if not change.adopt_review(attempt, details):
            return
    if by := change.vote(attempt, kind, details):
        notes = "\n".join(dict.fromkeys(vote.note for vote in request.votes if vote.note))
        change.end("approved", slack_time=attempt.at, comment=notes or None, by=by)
