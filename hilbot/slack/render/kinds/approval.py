"""An approval's card, and the dialogs that reject it with a note or edit it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

from ....core.actions import Action, Approve, Reject
from ....core.forms import Errors, Raw, edit_fields, read_edit, why_read_only
from ....core.grants import Offer
from ....core.kinds import Approval, FormField
from ....core.kinds.supervision import MOST_SHOWN
from ....core.masking import mask_text, visible
from ....core.request import CardState
from ..blocks import (
    Block,
    Fitted,
    as_blocks,
    context,
    leaf,
    names,
    one_line,
    paragraph,
    plain,
    rich_text,
    safe,
    size,
    width,
    without_tables,
)
from ..calls import ShownCall, call_summary, describe_edits, draw_edits
from ..controls import button
from ..exact_text import draw_exact_prose
from ..grants import GrantDialog, grant_buttons
from ..inputs import draw_field, number_fields
from ..markdown import draw_markdown, plain_words
from ..view import Body, Dialog, NoteDialog, PlannedFile, View, titled

_LONGEST_HEADER = 150


class ApprovalView(View[Approval]):
    label = "Approval"

    def body(self, budget: int, *, compact: bool) -> Body:
        request, approval, budget = self.request, self.content, budget - 800
        # What will run has the first call on the room, and the agent's case for it has the last.
        call = self._call()
        arguments, cut_short = call.draw(budget - 300)
        shown = Fitted([_headline(approval.action)]) + arguments
        rest = Fitted([])
        if approval.omitted:
            omitted = one_line(", ".join(approval.omitted), 200)
            rest += Fitted(paragraph(leaf(f"Also passed, and not shown: {omitted}", "italic")))
        elif not request.arguments:
            rest += Fitted(paragraph(leaf("No arguments", "italic")))
        if request.patch:
            rest += draw_edits(request, approval, _left(budget, shown + rest))
        if approval.reason and approval.reason.strip():
            rest += Fitted(paragraph(leaf("The agent's reason", "italic")))
            rest += draw_markdown(approval.reason, _left(budget, shown + rest), quoted=True, tables=True)
        shown += rest
        controls = [button(request, "reject"), button(request, "note")]
        if not shown.cut and not (arguments.differs and self.in_full(request.revision).cut):
            return Body(shown, controls)
        texts = call.long_texts()
        files = [PlannedFile(suffix, partial(call.text_of, name)) for name, suffix in texts.items()]
        if rest.cut or not shown.cut or not cut_short <= texts.keys():
            files.append(PlannedFile(".txt", partial(self._text, without=texts)))
        return Body(shown + Fitted([], cut=True), controls, files)

    def controls(self, body: Body, state: CardState) -> list[Block]:
        if state == "wait":
            return body.controls
        edit = [button(self.request, "edit")] if edit_fields(self.request) else []
        grant = grant_buttons(self.request)
        return [button(self.request, "approve"), *body.controls, *edit, *grant]

    def whole_text(self) -> str:
        return self._text(without=())

    def in_full(self, revision: int) -> Fitted:
        shown = Fitted(paragraph(leaf(visible(mask_text(self.content.action)), "bold", "code")))
        reason = [("The agent's reason", self.content.reason)] if self.content.reason else []
        shown += self._call().in_full()
        return shown + draw_exact_prose(reason, MOST_SHOWN - size(shown.elements))

    def _call(self) -> ShownCall:
        return ShownCall(self.request.arguments, self.content.revealed)

    def _text(self, without: Collection[str]) -> str:
        approval = self.content
        is_masked = self.request.is_masked and not self.request.patch  # Edits are stored as typed.
        return (
            f"Action: {visible(mask_text(approval.action))}"
            + titled("Arguments", self._call().outline(without, is_masked=is_masked))
            + titled("Also passed, and not shown", safe(", ".join(approval.omitted)))
            + "".join(titled(*edit) for edit in describe_edits(self.request, approval))
            + titled("The agent's reason", _set_off(safe(approval.reason or "")))
        )

    def summary(self, limit: int) -> str:
        if self.request.arguments:
            return call_summary(self.content.action, self.request.arguments, limit, self.content.revealed)
        action, why = self.content.action, plain_words(self.content.reason or "", limit)
        return one_line(f"{action} · {why}" if why else action, limit)

    def typing_hint(self, state: CardState) -> str:
        card = f"#{self.request.number}"
        approve = f"`{card} approve` or " if state == "open" else ""
        return f"Or reply in the thread: {approve}`{card} reject: why`."

    def after_deadline(self) -> str:
        return "With no decision, it is not approved."

    def progress(self) -> list[Block]:
        if (tally := self.short_progress()) is None:
            return []
        voters = names([vote.by for vote in self.request.votes])
        return paragraph(leaf(tally, "bold"), voters and f": {voters}")

    def short_progress(self) -> str | None:
        quorum = self.request.quorum
        return f"{len(self.request.votes)} of {quorum} approvals" if quorum > 1 else None

    def dialog(self, verb: str) -> Dialog | None:
        if verb == "grant" and (offer := Offer.of(self.request)) and not offer.effects:
            return GrantDialog(offer)
        if verb == "note":
            return NoteDialog("note", lambda note: Reject(note or None), [self.dialog_heading()])
        return _EditDialog(self) if verb == "edit" else None

    def dialog_heading(self) -> Block:
        return rich_text(paragraph(leaf(one_line(self.content.action, 255), "bold", "code")))


@dataclass
class _EditDialog(Dialog):
    view: ApprovalView

    def fields(self) -> dict[str, FormField]:
        request = self.view.request
        return number_fields(edit_fields(request), among=request.arguments)

    def blocks(self) -> list[Block]:
        request, fields = self.view.request, self.fields()
        blocks = [self.view.dialog_heading(), *(_draw_edit_field(*entry) for entry in fields.items())]
        if reasons := why_read_only(request):
            fixed = {name: request.arguments[name] for name in reasons}
            drawn, _ = ShownCall(fixed, self.view.content.revealed).draw(6000)
            rest = paragraph(leaf("The rest is in the thread.", "italic")) if drawn.cut else []
            heading = paragraph(leaf("These cannot be edited", "italic"))
            blocks += without_tables(as_blocks(heading + drawn.elements + rest))
            blocks.append(_draw_reasons(reasons))
        effect = "Submitting approves the call as it stands here."
        if request.quorum > 1:
            effect += " If you change anything, earlier approvals no longer count."
        return [*blocks, context(plain(effect))]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        patch, errors = read_edit(self.view.request, entered)
        return Approve(patch=patch), errors


def _draw_edit_field(block_id: str, field: FormField) -> Block:
    if field.initial is None and field.type == "json":
        field = field.model_copy(
            update={"type": "text", "initial": "null", "hint": 'JSON: null, 1 or "text"'}
        )
    return draw_field(block_id, field)


def _draw_reasons(reasons: Mapping[str, str]) -> Block:
    by_reason: dict[str, list[str]] = {}
    for name, why in reasons.items():
        by_reason.setdefault(why, []).append(name)
    lines = (f"{one_line(', '.join(its), 100)}: {why}" for why, its in by_reason.items())
    return context(plain("\n".join(lines)))


def _headline(action: str) -> Block:
    text = visible(mask_text(action))
    if width(text) <= _LONGEST_HEADER:
        return {"type": "header", "text": plain(text)}
    return paragraph(leaf(text, "bold", "code"))[0]


def _left(budget: int, shown: Fitted) -> int:
    return max(budget - size(shown.elements), 300)


def _set_off(text: str) -> str:
    """Otherwise a reason could end with an "Arguments:" part of its own."""
    return text and "> " + text.replace("\n", "\n> ")
