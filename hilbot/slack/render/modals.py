"""The modals that a card's buttons open, and their submissions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from ...core.actions import Action, Begin
from ...core.forms import Errors, Raw
from ...core.kinds.form import FormField
from ...core.request import Request
from .blocks import Block, Drawn, one_line, plain
from .controls import CONTROLS
from .inputs import ACTION_ID, entered_value
from .kinds import view_of
from .messages import draw_plain

CALLBACK_ID = "hilbot:modal"


@dataclass(frozen=True)
class Submission:
    verb: str
    request_id: str
    revision: int
    channel: str
    thread_ts: str | None


def draw_modal(verb: str, request: Request, thread_ts: str | None) -> Block:
    modal, dialog = CONTROLS[verb].modal, view_of(request).dialog(verb)
    assert modal is not None and dialog is not None
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        # A submission comes with no channel or message of its own.
        "private_metadata": json.dumps([verb, request.id, request.revision, request.channel, thread_ts]),
        "title": plain(modal.title),
        "submit": plain(modal.submit),
        "close": plain("Cancel"),
        "blocks": dialog.blocks(),
    }


def draw_notice_modal(text: str | Drawn) -> Block:
    """A refusal or a question, shown in place of the modal."""
    return {
        "type": "modal",
        "title": plain("hilbot"),
        "close": plain("Close"),
        "clear_on_close": True,  # Any card under it is out of date.
        "blocks": (draw_plain(text) if isinstance(text, str) else text).blocks,
    }


def read_submission(view: Mapping[str, Any]) -> Submission:
    """Raises `ValueError` for a view that `draw_modal` did not make."""
    submission = Submission(*_METADATA.validate_json(view.get("private_metadata") or ""))
    if submission.verb not in CONTROLS:
        raise ValueError(f"No modal has the verb {submission.verb!r}.")
    return submission


_METADATA = TypeAdapter(tuple[str, str, int, str, str | None])


def read_entries(
    view: Mapping[str, Any], submission: Submission, request: Request | None
) -> tuple[Action, Errors]:
    """What submitting the modal asks for, and any errors by field name."""
    if request is not None and request.is_open and (dialog := view_of(request).dialog(submission.verb)):
        is_current = request.revision == submission.revision
        if is_current or dialog.outlasts_revisions:
            return dialog.read(submitted_values(view, submission.verb, request))
    return Begin(submission.verb), {}  # Its fields are no longer the request's. The hub says why.


def submitted_values(view: Mapping[str, Any], verb: str, request: Request) -> dict[str, Raw]:
    """What was entered, by field name."""
    dialog = view_of(request).dialog(verb)
    blank = dialog.blank if dialog else None
    state = view.get("state", {}).get("values", {})
    return {
        field.name: blank if (value := entered_value(field, state[block_id][ACTION_ID])) is None else value
        for block_id, field in _fields(verb, request).items()
        if ACTION_ID in state.get(block_id, {})
    }


def field_errors(verb: str, request: Request, errors: Mapping[str, str]) -> dict[str, str]:
    """Errors by block id. One that names no field goes on the first, so that it is still seen."""
    block_ids = {field.name: block_id for block_id, field in _fields(verb, request).items()}
    first = next(iter(block_ids.values()), "field:0")
    return {block_ids.get(name, first): one_line(error, 300) for name, error in errors.items()}


def _fields(verb: str, request: Request) -> dict[str, FormField]:
    dialog = view_of(request).dialog(verb)
    return dialog.fields() if dialog else {}
