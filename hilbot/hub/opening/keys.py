"""Whether a request is the one that its key already names, also where masks hide the difference."""

import asyncio
import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

from ...core import lifecycle
from ...core.audit import canonical
from ...core.change import Change
from ...core.digests import needs_digest, peppered, slow_digest
from ...core.kinds import Approval, Content
from ...core.masking import mask_widely
from ...core.packing import Packed, packed, unpacked
from ...core.protocol import NewRequest
from ...core.request import Request
from ...store import requests
from ...store.transaction import Tx
from .. import commit
from ..hub import Channel, Hub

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
    "argument_schema": True,
    "correction": True,
    "fields": {"__all__": {"constraints"}},
}
# Marks a digest of arguments that an older client had masked before the hub saw them.
_PARTIAL = "partial:"
_ASKED_AGAIN = "It is asked again because a masked value may have changed."
_OTHER_VALUES = "The agent asked again, with masked values that may differ."


@dataclass(frozen=True)
class Identity:
    """A new request's content as it is stored, and what a stored request must have to be the same."""

    content: Content
    fingerprint: str
    same_as: str | None = None  # A stored request that is this one, though it was masked otherwise.

    @classmethod
    async def of(cls, hub: Hub, owner: str, channel: Channel, new: NewRequest) -> Self:
        workers, key = hub.database.workers, new.key
        identity, lacks_digest = await workers.run_on(new.content, lambda: cls._of_content(channel, new))
        if key is None or not isinstance(given := new.content, Approval):
            return identity
        # A digest is slow at any size.
        aside = workers.run if isinstance(identity.content, Packed) else asyncio.to_thread
        if lacks_digest:
            identity = await aside(lambda: identity._with_digest(_digest(hub, new, given)))
        earlier = await hub.database.read(lambda tx: requests.by_key(tx, owner, new.run.id, key))
        if earlier is None or earlier.fingerprint == identity.fingerprint:
            return identity
        is_same = await aside(lambda: _differs_only_in_masks(hub, channel, new, earlier))
        return replace(identity, same_as=earlier.id) if is_same else identity

    @classmethod
    def _of_content(cls, channel: Channel, new: NewRequest) -> tuple[Self, bool]:
        """Also says whether its key must yet be bound to a digest."""
        content, lacks_digest = unpacked(new.content).for_storage(), False
        if isinstance(content, Approval):
            lacks_digest = new.key is not None and bool(content.digest or needs_digest(content.arguments))
            content = content.model_copy(update={"digest": None})
        return cls(packed(content), _fingerprint(new, content, channel)), lacks_digest

    def _with_digest(self, digest: str) -> Self:
        return replace(self, content=packed(self.content.model_copy(update={"digest": digest})))

    def shows_the_same(self, request: Request) -> bool:
        return request.fingerprint == self.fingerprint or request.id == self.same_as

    def would_release_other_values(self, request: Request) -> bool:
        """Whether `request`, which shows the same, is or may yet be an approval of other real values."""
        if not isinstance(request.content, Approval) or not isinstance(self.content, Approval):
            return False
        if request.id == self.same_as or (request.ending and request.ending.outcome != "approved"):
            return False
        return not _may_be_same(request.content.digest, self.content.digest)

    def warning(self, earlier: Request) -> str | None:
        """What a person should know of the request whose key this one takes."""
        use = lifecycle.earlier_use(earlier)
        if not self.would_release_other_values(earlier) or _ASKED_AGAIN in (use or ""):
            return use
        return f"{use or ''} {_ASKED_AGAIN}".lstrip()


def free_key(tx: Tx, earlier: Request, now: float) -> None:
    """Take its key from a request. If it is open, its card would be a twin of the new one, so it ends."""
    change = Change(earlier, now)
    lifecycle.withdraw(change, _OTHER_VALUES)
    earlier.key = None
    commit.commit(tx, change)


def _may_be_same(stored: str | None, given: str | None) -> bool:
    """Older versions kept nothing of the real values, and their keys must go on working."""
    if stored is None or (stored.startswith(_PARTIAL) and not (given or "").startswith(_PARTIAL)):
        return True
    return stored == given


def _digest(hub: Hub, new: NewRequest, approval: Approval) -> str:
    """Of an approval as it was sent, or of a stored one that has no masks."""
    if approval.digest is not None:
        return peppered(approval.digest, hub.pepper)
    digest = peppered(slow_digest(approval.arguments, new.run.id, new.key or ""), hub.pepper)
    return _PARTIAL + digest if needs_digest(approval.arguments) else digest


def _differs_only_in_masks(hub: Hub, channel: Channel, new: NewRequest, earlier: Request) -> bool:
    stored, given = unpacked(earlier.content), unpacked(new.content)
    if not isinstance(stored, Approval) or not isinstance(given, Approval):
        return False
    if _fingerprint(new, stored, channel) != earlier.fingerprint:  # The channel or the policy differs.
        return False
    # Older versions showed the contexts that are now omitted.
    arguments = {name: value for name, value in stored.arguments.items() if name not in given.omitted}
    stored = stored.model_copy(update={"arguments": arguments})
    if _widely_masked(stored) != _widely_masked(given) or not set(stored.omitted) <= set(given.omitted):
        return False
    digest = stored.digest if stored.digest or needs_digest(arguments) else _digest(hub, new, stored)
    return _may_be_same(digest, _digest(hub, new, given))


def _widely_masked(approval: Approval) -> str:
    follow_from_masks = dict.fromkeys(["locked", "formats", "revealed", "omitted"], True)
    shown = approval.model_dump(mode="json", exclude=_NOT_IDENTITY | follow_from_masks)
    return canonical(mask_widely(shown))


def _fingerprint(new: NewRequest, content: Content, channel: Channel) -> str:
    # Defaults are left out, so that a field added in a later release changes no stored fingerprint.
    shown = content.model_dump(
        mode="json", exclude=_NOT_IDENTITY | {"arguments": True}, exclude_defaults=True
    )
    if isinstance(content, Approval) and content.arguments:  # They are JSON already, and may be many.
        shown["arguments"] = content.arguments
    terms = new.model_dump(mode="json", include={"policy", "attachments"}, exclude_defaults=True)
    return hashlib.sha256(canonical([content.kind, shown, terms, channel.id]).encode()).hexdigest()
