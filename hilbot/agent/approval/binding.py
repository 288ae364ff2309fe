"""Binds a key to the real values of a call, which never leave this process."""

import asyncio

from ...core.digests import needs_digest, slow_digest
from ...core.kinds.approval import Approval
from ...core.protocol import NewRequest
from .snapshot import Snapshot


async def with_digest(new: NewRequest, snapshot: Snapshot) -> NewRequest:
    """Only a key can be rejoined, and only a mask hides anything from the hub."""
    if new.key is None or not isinstance(new.content, Approval) or not needs_digest(new.content.arguments):
        return new
    digest = await asyncio.to_thread(slow_digest, snapshot.real_forms(), new.run.id, new.key)
    return new.model_copy(update={"content": new.content.model_copy(update={"digest": digest})})
