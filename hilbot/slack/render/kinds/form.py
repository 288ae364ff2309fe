"""A form's card, and the dialog in which it is filled in."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.actions import Action, Answer
from ....core.forms import Errors, Raw, read_values
from ....core.kinds import Form, FormField
from ....core.request import CardState
from ....core.results import Ending
from ..arguments import draw_value
from ..blocks import Block, Fitted, fit, leaf, one_line, paragraph, quote, rich_text, safe, size
from ..controls import button
from ..exact_text import draw_exact_prose
from ..inputs import draw_fields, number_fields
from ..markdown import draw_markdown, plain_words
from ..view import Body, Dialog, View, draw_prompt

_RETYPE = "Type this again, as a secret is never shown"


class FormView(View[Form]):
    label = "Form"

    def body(self, budget: int, *, compact: bool) -> Body:
        labels = one_line(", ".join(field.label for field in self.content.fields), 300)
        asks_for = Fitted(paragraph(leaf("Asks for: ", "bold"), labels))
        correction = Fitted(_draw_correction(self.content, budget // 3))
        prompt = draw_prompt(self.content.prompt, budget - 600 - size(correction.elements))
        return Body(prompt + correction + asks_for, [button(self.request, "fill")])

    def whole_text(self) -> str:
        return safe(self.content.prompt)

    def in_full(self, revision: int) -> Fitted:
        return draw_exact_prose([("Prompt", self.content.prompt)])

    def summary(self, limit: int) -> str:
        return plain_words(self.content.prompt, limit) or "(empty)"

    def typing_hint(self, state: CardState) -> str:
        return "Press Fill in to answer."

    def after_deadline(self) -> None:
        return None

    def outcome_words(self, ending: Ending) -> str:
        return (
            super().outcome_words(ending)
            if self.request.not_accepted is None
            else "⚠️ Refused: the submission"
        )

    def result(self, ending: Ending, budget: int) -> list[Block]:
        if ending.value is None:
            return []
        why = self.request.not_accepted
        reasons = fit(why, budget // 2, quote).elements if why else []
        return draw_value(self.content.without_secrets(ending.value), budget) + reasons

    def dialog(self, verb: str) -> Dialog | None:
        return _FillDialog(self.content) if verb == "fill" else None


def _draw_correction(form: Form, budget: int) -> list[Block]:
    """As plain text, since a finding may quote a pattern."""
    if form.correction is None:
        return []
    lines = paragraph(leaf("That was not accepted.", "bold"))
    lines += fit("\n".join(form.findings()), budget, quote).elements
    if retype := [field.label for field in form.fields if field.name in form.correction.retype]:
        lines += paragraph(
            f"Secrets are never shown, so type these again: {one_line(', '.join(retype), 200)}"
        )
    return lines


@dataclass
class _FillDialog(Dialog):
    form: Form

    def fields(self) -> dict[str, FormField]:
        return number_fields(self.form.fields)

    def blocks(self) -> list[Block]:
        prompt = draw_markdown(self.form.prompt, 3000).elements + _draw_correction(self.form, 2000)
        fields = {block_id: self._with_finding(field) for block_id, field in self.fields().items()}
        return [*([rich_text(prompt)] if prompt else []), *draw_fields(fields)]

    def _with_finding(self, field: FormField) -> FormField:
        if (correction := self.form.correction) is None:
            return field
        notes = [f"⚠️ {correction.errors[field.name]}"] if field.name in correction.errors else []
        notes += [_RETYPE] * (field.name in correction.retype)
        notes += [field.hint] if field.hint else []
        return field.model_copy(update={"hint": " · ".join(notes) or None})

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        values, errors = read_values(self.form.fields, entered)
        return Answer(values), errors
