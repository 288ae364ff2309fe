"""Putting an edit to the operator's rules, before the transaction that applies it."""

from dataclasses import replace

from pydantic import JsonValue

from ..core.actions import EditReview
from ..core.policy.call import Call
from ..core.policy.edits import review_edit
from ..core.request import Request
from .door import off_loop
from .hub import Hub
from .opening.names import names_of_deciders
from .opening.policies import count_deciders


async def review(hub: Hub, request: Request, patch: dict[str, JsonValue]) -> EditReview:
    rulebook = hub.policy_file.rulebook
    matches = await off_loop((request, patch), lambda: rulebook.match(Call.of(request, patch)))
    found = review_edit(request, matches)
    if found.policies:
        call = Call(request.content, requester=request.requester)  # Who could decide depends on no more.
        channel = await hub.workspace.channel(request.channel, joined=False)
        able, quorum = await count_deciders(hub, channel, call, found.policies)
        if able < quorum:  # The card would wait for good, and perhaps nobody could even reject it.
            names = ", ".join(f"“{name}”" for name in found.policy_names)
            return EditReview(
                f"As edited, it falls under {names}. It would take {quorum} to approve, and only {able} meet "
                "every policy here. Reject it with a note instead."
            )
        return replace(found, names=names_of_deciders(hub, found.policies))
    return found
