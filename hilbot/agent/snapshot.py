"""A call's arguments, held still while a person decides."""

import asyncio
import copy
import hashlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from itertools import filterfalse
from typing import Any

from pydantic import JsonValue

from ..core.errors import InvalidRequest
from ..core.kinds.approval import Approval
from ..core.masked_input import needs_digest, slow_digest
from ..core.masking import mask_arguments, mask_text, names_of_secrets
from ..core.policy import Policy
from ..core.protocol import NewRequest, RequestState
from ..core.wire import checked, new_id
from .parameters import Arguments, Names, check_names, names_in, token_of_all
from .values import described_in, is_context, is_member, is_record, is_shown_whole, json_form, members_beside

FORMATS: dict[type, str] = {Decimal: "decimal", date: "date", datetime: "datetime"}


class Snapshot:
    """Copies of the arguments. The real values stay here: only their masked form is sent.

    Data is copied. A live object, such as a client or a file, is not, since a call on its copy would
    miss the real thing. Nor is what a partial has fixed. What is omitted is not even looked at.
    """

    def __init__(self, arguments: Mapping[str, Any] | None, reveal: Names = ()) -> None:
        arguments = {} if arguments is None else arguments
        if not isinstance(arguments, Mapping) or not all(isinstance(name, str) for name in arguments):
            raise InvalidRequest('arguments must map names to values, such as {"bucket": "logs"}.')
        given = arguments if isinstance(arguments, Arguments) else Arguments(arguments)
        self._revealed = given.revealed | names_in("reveal", reveal)
        check_names("reveal", self._revealed, given)
        self._omitted = given.omitted | {name for name, value in given.items() if is_context(type(value))}
        self._fixed = given.fixed
        self._receiver = given.receiver
        self._values = dict(given)
        self._forms: dict[str, JsonValue] = {}
        self._live: dict[str, list[object]] = {name: [] for name in given if name not in self._omitted}
        for name, live in self._live.items():
            held = _held(name, given[name], live, copied=name not in self._fixed)
            self._values[name], self._forms[name] = held

    def approval(
        self, action: str, reason: str | None, editable: bool, effects: Mapping[str, Any] | None = None
    ) -> Approval:
        named = action if isinstance(action, str) else ""  # `checked` refuses the rest.
        revealed = self._revealed.union(names_of_secrets(named, self._forms)) - self._omitted
        shown = mask_arguments(self._forms, revealed)
        free = [name for name in self._forms if name in shown and self._can_edit(name, shown[name])]
        types = {name: type(self._values[name]) for name in free}
        hidden = {name: [*filterfalse(is_shown_whole, live)] for name, live in self._live.items()}
        whole = [
            name for name, form in self._forms.items() if shown.get(name) == form
        ]  # A key may be secret.
        return checked(
            Approval,
            action=action,
            arguments=shown,
            reason=mask_text(reason) if isinstance(reason, str) else reason,
            editable=editable,
            locked=[name for name in shown if name not in types],
            formats={name: FORMATS[kind] for name, kind in types.items() if kind in FORMATS},
            described=sorted({place for name in whole for place in described_in(self._values[name], name)}),
            omitted=sorted(self._omitted),
            revealed=sorted(revealed),
            receiver=self._receiver,
            effects=effects,
            objects={name: token_of_all(live, shown.get(name)) for name, live in hidden.items() if live},
        )

    def members(self) -> dict[str, Enum]:
        """The arguments that are members of an enumeration."""
        return {name: value for name in self._forms if is_member(value := self._values[name])}

    def real_forms(self) -> dict[str, JsonValue]:
        """All that masks hide, too. A `SecretStr` stays hidden, so that it can be rotated under one key."""
        forms = dict(self._forms)
        for name in forms:
            with suppress(InvalidRequest):  # A hidden field may lead back to its owner.
                forms[name] = json_form(self._values[name], with_hidden=True)
        return forms

    def _can_edit(self, name: str, shown: JsonValue) -> bool:
        """Only if what is shown would give the value back."""
        value = self._values[name]
        if name in self._fixed or shown != self._forms[name]:
            return False
        if isinstance(value, Decimal) and not value.is_finite():
            return False
        if is_member(value) or type(value) in FORMATS:
            return True
        return _same(list(value) if type(value) is tuple else value, shown)

    def refusal(self, action: str) -> str | None:
        """Why `action` must not run, if a live object no longer looks as it was shown."""
        for name, form in self._forms.items():
            if json_form(self._values[name]) != form:
                return (
                    f"{action} did not run, as {name!r} changed while it waited for approval. Call it again."
                )
        return None

    def patched(self, patch: Mapping[str, JsonValue]) -> dict[str, Any]:
        """The arguments after an edit, each with the type that it had."""
        return {
            name: _like(value, patch[name]) if name in patch else value
            for name, value in self._values.items()
        }


def _held(name: str, value: object, live: list[object], *, copied: bool) -> tuple[object, JsonValue]:
    """The value that the call will get, and its form. The objects in it that are no data go in `live`."""
    try:
        form = json_form(value, live)
    except InvalidRequest as error:
        raise InvalidRequest(f"The argument {name!r} {error}.") from None
    if copied:
        memo = {id(each): each for each in live if is_context(type(each)) or not _can_be_copied(each)}
        with suppress(TypeError, copy.Error):  # A record with a lock or the like among its private parts.
            duplicate = copy.deepcopy(value, memo)  # What the memo holds already is shared, not copied.
            return duplicate, json_form(duplicate)
    return value, form


def _can_be_copied(value: object) -> bool:
    return hasattr(type(value), "__deepcopy__") or is_record(value)


def _same(value: object, shown: JsonValue) -> bool:
    if type(value) is not type(shown):
        return False
    if isinstance(value, list) and isinstance(shown, list):
        return all(map(_same, value, shown))
    if isinstance(value, dict) and isinstance(shown, dict):
        return all(map(_same, value, shown)) and all(map(_same, value.values(), shown.values()))
    return value == shown


def _like(original: object, edit: JsonValue) -> object:
    if isinstance(edit, str) and is_member(original):
        return members_beside(original)[edit]
    if isinstance(edit, str) and isinstance(original, datetime):
        moment = datetime.fromisoformat(edit)
        return moment.astimezone(original.tzinfo) if original.tzinfo else moment
    if isinstance(edit, str) and isinstance(original, date):
        return date.fromisoformat(edit)
    if isinstance(edit, str | int | float) and isinstance(original, Decimal):
        return Decimal(str(edit))
    if isinstance(edit, int) and isinstance(original, float):
        return float(edit)
    if isinstance(edit, list) and isinstance(original, tuple):
        return tuple(edit)
    return copy.deepcopy(edit)


# Binds a key to the real values of a call, which never leave this process.


async def with_digest(new: NewRequest, snapshot: Snapshot) -> NewRequest:
    """Only a key can be rejoined, and only a mask hides anything from the hub."""
    if new.key is None or not isinstance(new.content, Approval) or not needs_digest(new.content.arguments):
        return new
    digest = await asyncio.to_thread(slow_digest, snapshot.real_forms(), new.run.id, new.key)
    return new.model_copy(update={"content": new.content.model_copy(update={"digest": digest})})


# A policy that depends on a call's arguments. The hub cannot run it, so an edit is judged again here.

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
