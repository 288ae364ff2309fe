"""A grant as it is stored: the calls that it covers, and whose word it stands on."""

import hashlib
from typing import Literal, Self

from pydantic import BaseModel

from ..audit import canonical
from ..kinds.approval import Approval
from ..people import Person, Who
from ..policy.access import Deciders, require_lookup
from ..policy.call import Call
from ..policy.choice import Ruling
from ..policy.model import Policy
from ..policy.run_access import run_refusal
from ..request import Request
from .offer import names_in
from .prefixes import starts_with
from .terms import Terms
from .wording import scope_words

End = Literal["time", "uses", "revoked", "stop", "rules", "giver"]


class Grant(BaseModel):
    id: str
    request_id: str  # The approval that it came with.
    card: int
    owner: str
    run_id: str
    requester: str | None
    channel: str
    thread_id: str

    action: str
    names: list[str]
    pinned: dict[str, str]  # A hash of each value. None of them holds a mask.
    prefixes: dict[str, tuple[str, ...]]
    receiver: str | None = None
    scope: str  # Those five, in words.

    policies: list[Policy]
    policy_names: list[str]
    escalated: list[int]
    rules: str  # A hash of the operator's file.

    by: Who
    expires_at: float
    max_uses: int | None
    uses: int = 0
    ended: End | None = None

    @classmethod
    def given(cls, id: str, request: Request, terms: Terms, by: Who, now: float, rules: str) -> Self:
        call = Call.of(request, {})
        pinned = call.arguments.keys() - terms.unpinned - terms.prefixes.keys()
        return cls(
            id=id,
            request_id=request.id,
            card=request.number,
            owner=request.owner,
            run_id=request.run_id,
            requester=request.requester,
            channel=request.channel,
            thread_id=request.thread_id,
            action=call.action or "",
            names=sorted(names_in(call)),
            pinned=_hashes(call, sorted(pinned)),
            prefixes=dict(terms.prefixes),
            receiver=call.receiver,
            scope=scope_words(call, terms, request.number),
            policies=request.policies,
            policy_names=request.policy_names,
            escalated=request.escalated,
            rules=rules,
            by=by,
            expires_at=now + terms.seconds,
            max_uses=terms.uses,
        )

    @property
    def deciders(self) -> Deciders:
        return Deciders(tuple(self.policies), tuple(self.escalated))

    @property
    def next_ruling(self) -> Ruling:
        evidence = {"granted_by": self.by.model_dump(), "granted_on_card": self.card, "use": self.uses + 1}
        return Ruling("approved", "grant", self.id, evidence=evidence)

    def covers(self, call: Call, policies: list[Policy], policy_names: list[str]) -> bool:
        return (
            call.is_approval
            and (call.asker, call.run_id, call.channel) == (self.owner, self.run_id, self.channel)
            and (call.action, call.receiver, sorted(names_in(call)))
            == (self.action, self.receiver, self.names)
            and (policies, policy_names) == (self.policies, self.policy_names)
            and call.unseen.isdisjoint([*self.pinned, *self.prefixes])
            and _hashes(call, [*self.pinned]) == self.pinned
            and all(starts_with(call.arguments[name], words) for name, words in self.prefixes.items())
        )

    def due_end(self, now: float, rules: str) -> End | None:
        return "time" if now >= self.expires_at else "rules" if rules != self.rules else None

    def backs_its_uses(self, now: float) -> bool:
        """Whether a call that it approved may still be claimed."""
        return self.ended in (None, "uses") and now < self.expires_at

    def revoke_refusal(self, person: Person) -> str | None:
        """Its giver may revoke it, and so may those who could stop its run. Raises `NotLookedUp`."""
        require_lookup(person, [self.deciders])
        if person.id == self.by.id:
            return None
        return run_refusal(person, [self.deciders], self.requester, resuming=False)


def _hashes(call: Call, names: list[str]) -> dict[str, str]:
    return {name: _hash(call, name) for name in names}


def _hash(call: Call, name: str) -> str:
    formats = call.content.formats if isinstance(call.content, Approval) else {}
    value = [call.arguments[name], formats.get(name), call.objects.get(name)]
    return hashlib.sha256(canonical(value).encode()).hexdigest()
