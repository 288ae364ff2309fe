"""A form's card, and the dialog in which it is filled in."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.actions import Action, Answer
from ....core.forms.fields import Errors, Raw, read_values
from ....core.kinds import Form, FormField
from ....core.request import CardState
from ....core.results import Ending
from ..arguments import draw_value
from ..blocks import Block, Fitted, leaf, one_line, paragraph, rich_text, safe
from ..controls import button
from ..inputs import draw_fields, number_fields
from ..markdown import draw_markdown, plain_words
from .base import Body, Dialog, View, draw_prompt


class FormView(View[Form]):
    label = "Form"

    def body(self, budget: int, *, compact: bool) -> Body:
        labels = one_line(", ".join(field.label for field in self.content.fields), 300)
        asks_for = Fitted(paragraph(leaf("Asks for: ", "bold"), labels))
        return Body(draw_prompt(self.content.prompt, budget - 600) + asks_for, [button(self.request, "fill")])

    def whole_text(self) -> str:
        return safe(self.content.prompt)

    def summary(self, limit: int) -> str:
        return plain_words(self.content.prompt, limit) or "(empty)"

    def typing_hint(self, state: CardState) -> str:
        return "Press Fill in to answer."

    def after_deadline(self) -> None:
        return None

    def result(self, ending: Ending, budget: int) -> list[Block]:
        return [] if ending.value is None else draw_value(self.content.without_secrets(ending.value), budget)

    def dialog(self, verb: str) -> Dialog | None:
        return _FillDialog(self.content) if verb == "fill" else None


@dataclass
class _FillDialog(Dialog):
    form: Form

    def fields(self) -> dict[str, FormField]:
        return number_fields(self.form.fields)

    def blocks(self) -> list[Block]:
        prompt = draw_markdown(self.form.prompt, 3000).elements
        return [*([rich_text(prompt)] if prompt else []), *draw_fields(self.fields())]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        values, errors = read_values(self.form.fields, entered)
        return Answer(values), errors
