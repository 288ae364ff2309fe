"""A policy that depends on a call's arguments. The hub cannot run it, so an edit is judged again here."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import JsonValue

from ...core.kinds.approval import Approval
from ...core.policy.model import Policy
from ...core.protocol import NewRequest, RequestState
from ...core.wire import new_id

Patch = dict[str, JsonValue]
Wait = Callable[[NewRequest], Awaitable[tuple[RequestState, bool]]]


@dataclass(frozen=True)
class Tiers:
    policy_after: Callable[[Patch], Policy | None]  # For the call with these edits.

    async def wait(self, new: NewRequest, wait: Wait) -> tuple[RequestState, bool]:
        """Ask until a call is approved under its own policy. The state's `patch` has every card's edits."""
        patch: Patch = {}
        while True:
            state, replayed = await wait(new)
            patch |= state.patch
            is_approved_edit = state.patch and state.decision and state.decision.outcome == "approved"
            if not is_approved_edit or (policy := self.policy_after(patch)) == new.policy:
                return state.model_copy(update={"patch": patch}), replayed
            new = _as_edited(new, state, policy)


def _as_edited(new: NewRequest, state: RequestState, policy: Policy | None) -> NewRequest:
    assert isinstance(new.content, Approval)
    content = new.content.model_copy(update={"arguments": new.content.arguments | state.patch})
    # A restarted agent comes to the same key, by way of the first card's decision.
    key = new.key and f"edit of {hashlib.sha256(state.id.encode()).hexdigest()[:32]}"
    changes = {"id": new_id(), "content": content, "key": key, "policy": policy, "edited": True}
    return new.model_copy(update=changes)
