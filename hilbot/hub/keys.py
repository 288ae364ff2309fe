"""Whether a request is the one that its key already names, also where masks hide the difference."""

import hashlib
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ..core import lifecycle
from ..core.approvals import ALREADY_RAN
from ..core.audit import canonical
from ..core.change import Change
from ..core.errors import Conflict
from ..core.files import FileInfo
from ..core.kinds import Approval, Content
from ..core.masked_input import needs_digest, peppered, slow_digest
from ..core.protocol import NewRequest
from ..core.request import Request
from ..core.sealing import Sealed
from ..core.wire import MAX_TEXT_BYTES, exceeds
from ..store import erased_names, requests
from ..store.transaction import Tx
from . import approvals, commit
from .door import Door, in_thread, off_loop
from .hub import Channel, Hub

# A supervisor's store gains keys as the run goes on, and that makes it no other request. The rest only guide
# what is typed in a modal, and keys were stored before clients sent them.
_NOT_IDENTITY: dict[str, Any] = {
    "store_keys": True,
    "yes_no": True,  # Adapters now set it on questions that a release stored without it.
    "masked": True,  # It follows from the arguments.
    "described": True,  # So does this.
    "digest": True,  # It is compared by itself, as a difference there is no conflict.
    "receiver": True,  # A restarted agent has new objects.
    "objects": True,
    "effects": True,  # They follow from the arguments, and from files that may have changed since.
    "argument_schema": True,
    "correction": True,
    "fields": {"__all__": {"constraints"}},
}
_ASKED_AGAIN = "It is asked again because a masked value may have changed."
_NOT_KEPT = "It is asked again because its secret answers were not kept."
_OTHER_VALUES = "The agent asked again, with masked values that may differ."


@dataclass(frozen=True)
class CallIdentity:
    """A new request's content as it is stored, and what a stored request must have to be the same."""

    content: Content
    attachments: list[FileInfo]
    sealed: Sealed
    fingerprint: str
    real_fingerprint: str  # From before masking. It would let a secret be guessed, so it is not stored.
    pepper: bytes = field(repr=False)

    @classmethod
    async def of(cls, door: Door, channel: Channel, new: NewRequest) -> Self:
        hub, attachments = door.hub, await door.attachments(new.run.id, new.attachments)
        # Side by side, huge ones would be no quicker, and would reach the store together, ahead of a click.
        async with hub.huge_input if exceeds(new.content, MAX_TEXT_BYTES) else nullcontext():
            identity, lacks_digest = await off_loop(
                new.content, lambda: cls._of_content(door, channel, new, attachments)
            )
        if not lacks_digest or not isinstance(given := new.content, Approval):
            return identity
        # A digest is slow at any size.
        return await in_thread(lambda: identity._with_digest(_digest(hub, new, given)))

    @classmethod
    def _of_content(
        cls, door: Door, channel: Channel, new: NewRequest, attachments: list[FileInfo]
    ) -> tuple[Self, bool]:
        """Also says whether its key must yet be bound to a digest."""
        sent, lacks_digest = new.content.for_storage(), False
        if isinstance(sent, Approval):
            lacks_digest = new.key is not None and bool(sent.digest or needs_digest(sent.arguments))
            sent = sent.model_copy(update={"digest": None})
        content, sealed = door.content(sent)
        fingerprint = real = _fingerprint(new, sent, channel)
        if content is not sent or attachments != new.attachments:
            fingerprint = _fingerprint(new.model_copy(update={"attachments": attachments}), content, channel)
        return cls(content, attachments, sealed, fingerprint, real, door.hub.pepper), lacks_digest

    def _with_digest(self, digest: str) -> Self:
        return replace(self, content=self.content.model_copy(update={"digest": digest}))

    @property
    def real_digest(self) -> str:
        """This stands for the real fingerprint."""
        return peppered(self.real_fingerprint, self.pepper)

    @property
    def digest_to_store(self) -> str | None:
        """None if nothing was masked, so that the key outlasts a change of the pepper."""
        return None if self.fingerprint == self.real_fingerprint else self.real_digest

    def was_sent_as(self, request: Request) -> bool:
        """Whether `request` was the same before the hub masked it, or if it never did."""
        if request.real_digest is None:
            return request.fingerprint == self.real_fingerprint
        return request.real_digest == self.real_digest

    def shows_the_same(self, request: Request) -> bool:
        return request.fingerprint == self.fingerprint or self.was_sent_as(request)

    def would_release_other_values(self, request: Request) -> bool:
        """Whether `request`, which shows the same, approves or answers other real values, or may yet."""
        if request.ending and request.ending.outcome != "approved" and request.ending.value is None:
            return False
        if not self.was_sent_as(request):
            return True
        stored, given = request.content, self.content
        return isinstance(stored, Approval) and isinstance(given, Approval) and stored.digest != given.digest

    def warning(self, earlier: Request) -> str | None:
        """What a person should know of the request whose key this one takes."""
        if earlier.secrets_removed:
            return _NOT_KEPT
        use = lifecycle.earlier_use(earlier)
        if not self.would_release_other_values(earlier) or _ASKED_AGAIN in (use or ""):
            return use
        return f"{use or ''} {_ASKED_AGAIN}".lstrip()


def free_key(tx: Tx, earlier: Request, now: float, retried_as: str | None) -> None:
    """Take its key from a request. If it is open, its card would be a twin of the new one, so it ends."""
    change = Change(earlier, now)
    lifecycle.withdraw(change, _OTHER_VALUES)
    earlier.key, earlier.retried_as = None, retried_as
    commit.commit(tx, change)


def take_key_back(tx: Tx, ran: Request, now: float) -> None:
    """For a call that has just succeeded. A second worker may have taken it for dead, and asked again."""
    latest = ran
    while latest.retried_as and (retry := requests.get(tx, latest.retried_as)):
        latest = retry
    if latest.key is None or latest.use is not None:
        return
    ran.key, ran.retried_as, latest.key = latest.key, None, None
    approvals.withdraw(tx, now, latest, ALREADY_RAN)
    requests.save(tx, ran)


def _digest(hub: Hub, new: NewRequest, sent: Approval) -> str:
    return peppered(sent.digest or slow_digest(sent.arguments, new.run.id, new.key or ""), hub.pepper)


def _fingerprint(new: NewRequest, content: Content, channel: Channel) -> str:
    # Defaults are left out, so that a field added in a later release changes no stored fingerprint.
    shown = content.model_dump(
        mode="json", exclude=_NOT_IDENTITY | {"arguments": True}, exclude_defaults=True
    )
    if isinstance(content, Approval) and content.arguments:  # They are JSON already, and may be many.
        shown["arguments"] = content.arguments
    terms = new.model_dump(mode="json", include={"policy", "attachments"}, exclude_defaults=True)
    return hashlib.sha256(canonical([content.kind, shown, terms, channel.id]).encode()).hexdigest()


# Refusing the key or the id of an erased request.


def refuse_erased(tx: Tx, asker: str, new: NewRequest) -> None:
    """Nothing is left to say whether its call ran, so neither a rule nor a person may release it again."""
    if erased_names.has(tx, erased_names.of_id(new.id)):
        raise Conflict(f"The id {new.id} named a request that was erased. Make a new id for each request.")
    if new.key is not None and erased_names.has(tx, erased_names.of_key(asker, new.run.id, new.key)):
        raise Conflict(
            f"The key {new.key!r} in run {new.run.id!r} named a request that was erased or pruned, so its "
            "call may have run. To ask again all the same, use a new key."
        )
