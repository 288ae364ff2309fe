"""The modals that a card's buttons open, and their submissions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from ...core.content import Approval, Form, FormField, Supervision
from ...core.forms.fields import Raw, edit_fields
from ...core.request import Request
from .arguments import draw_arguments
from .blocks import Block, context, leaf, one_line, paragraph, plain, rich_text
from .cards import summary
from .inputs import ACTION_ID, draw_field, draw_lean_field, entered_value, input_block, text_box
from .markdown import draw_markdown
from .messages import draw_plain

CALLBACK_ID = "hilbot:modal"
ModalVerb = Literal["note", "edit", "fill", "retry"]

_TITLE_AND_SUBMIT = {
    "note": ("Reject with a note", "Reject"),
    "edit": ("Edit and approve", "Approve"),
    "fill": ("Fill in", "Submit"),
    "retry": ("Retry an agent", "Retry"),
}
_INPUT_BYTES = 200_000  # Slack takes 250 kB for the whole view.
_MOST_OPTIONS = 100


@dataclass(frozen=True)
class Submission:
    verb: ModalVerb
    request_id: str
    revision: int
    channel: str
    thread_ts: str | None


def draw_modal(verb: str, request: Request, thread_ts: str | None) -> Block:
    """The view for `note`, `edit`, `fill` or `retry`."""
    title, submit = _TITLE_AND_SUBMIT[verb]
    fields = _fields(verb, request)
    return {
        "type": "modal",
        "callback_id": CALLBACK_ID,
        # A submission comes with no channel or message of its own.
        "private_metadata": json.dumps([verb, request.id, request.revision, request.channel, thread_ts]),
        "title": plain(title),
        "submit": plain(submit),
        "close": plain("Cancel"),
        "blocks": [*_opening(request), *_inputs(verb, fields), *_closing(verb, request, fields)],
    }


def draw_notice_modal(text: str) -> Block:
    """A refusal, shown in place of the modal."""
    return {
        "type": "modal",
        "title": plain("hilbot"),
        "close": plain("Close"),
        "blocks": draw_plain(text).blocks,
    }


def read_submission(view: Mapping[str, Any]) -> Submission:
    """Raises `ValueError` for a view that `draw_modal` did not make."""
    return Submission(*_METADATA.validate_json(view.get("private_metadata") or ""))


_METADATA = TypeAdapter(tuple[ModalVerb, str, int, str, str | None])


def submitted_values(view: Mapping[str, Any], verb: str, request: Request) -> dict[str, Raw]:
    """What was entered, by field name, as `read_values` and `read_edit` take it.

    A note is under "note". A retry has "feedback", and "agent", which is the agent's position as a string.
    """
    state = view.get("state", {}).get("values", {})
    values = {
        field.name: entered_value(field, state[block_id][ACTION_ID])
        for block_id, field in _fields(verb, request).items()
        if ACTION_ID in state.get(block_id, {})
    }
    return {name: value or "" for name, value in values.items()} if verb in ("note", "retry") else values


def field_errors(verb: str, request: Request, errors: Mapping[str, str]) -> dict[str, str]:
    """Errors by block id. One that names no field goes on the first, so that it is still seen."""
    block_ids = {field.name: block_id for block_id, field in _fields(verb, request).items()}
    first = next(iter(block_ids.values()), "field:0")
    return {block_ids.get(name, first): one_line(error, 300) for name, error in errors.items()}


def _fields(verb: str, request: Request) -> dict[str, FormField]:
    """The modal's fields by block id. Ids hold positions, as a name can be longer than an id may be."""
    fields: list[FormField] = []
    match verb, request.content:
        case "edit", Approval():
            positions = {name: position for position, name in enumerate(request.arguments)}
            return {f"field:{positions[field.name]}": field for field in edit_fields(request)}
        case "fill", Form() as form:
            fields = form.fields
        case "note", _:
            fields = [FormField(name="note", label="Note", type="text", hint="The agent will read this.")]
        case "retry", Supervision(agents=agents) if agents:
            offered = agents[:_MOST_OPTIONS]
            only = offered[0] if len(offered) == 1 else None
            fields = [
                FormField(name="agent", label="Agent", type="choice", options=[*offered], initial=only),
                FormField(
                    name="feedback", label="Feedback", type="text", required=False, hint="What to change."
                ),
            ]
    return {f"field:{position}": field for position, field in enumerate(fields)}


def _inputs(verb: str, fields: dict[str, FormField]) -> list[Block]:
    blocks = {block_id: _input(verb, block_id, field) for block_id, field in fields.items()}
    sizes = {block_id: len(json.dumps(block)) for block_id, block in blocks.items()}
    for block_id in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if verb != "fill" or sum(sizes.values()) <= _INPUT_BYTES:
            break
        blocks[block_id] = draw_lean_field(block_id, fields[block_id])
        sizes[block_id] = len(json.dumps(blocks[block_id]))
    return list(blocks.values())


def _input(verb: str, block_id: str, field: FormField) -> Block:
    if verb in ("note", "retry") and field.type == "text":
        element = text_box(multiline=True)
        return input_block(block_id, field.label, element, required=field.required, hint=field.hint or "")
    if verb == "edit" and field.initial is None:
        field = field.model_copy(
            update={"type": "text", "initial": "null", "hint": 'JSON: null, 1 or "text"'}
        )
    return draw_field(block_id, field)


def _opening(request: Request) -> list[Block]:
    match request.content:
        case Form(prompt=prompt):
            lines = draw_markdown(prompt, 3000).elements
        case Approval(action=action):
            lines = paragraph(leaf(one_line(action, 255), "bold", "code"))
        case _:
            lines = paragraph(summary(request, 200), kind="quote")
    return [rich_text(lines)] if lines else []


def _closing(verb: str, request: Request, fields: dict[str, FormField]) -> list[Block]:
    if verb != "edit":
        return []
    editable = {field.name for field in fields.values()}
    blocks = []
    if fixed := {name: value for name, value in request.arguments.items() if name not in editable}:
        drawn = draw_arguments(fixed, 6000)
        rest = paragraph(leaf("The rest is in the thread.", "italic")) if drawn.cut else []
        blocks.append(rich_text(paragraph(leaf("These cannot be edited", "italic")) + drawn.elements + rest))
    effect = "Submitting approves the call as it stands here."
    if request.quorum > 1:
        effect += " If you change anything, earlier approvals no longer count."
    return [*blocks, context(plain(effect))]
