"""A question's card, with a button or a menu entry for each choice."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.actions import Action, Answer
from ....core.forms import Errors, Raw, read_values
from ....core.kinds import FormField, Question
from ....core.people import Who
from ....core.request import CardState, Request
from ....core.results import Ending
from ..arguments import draw_value
from ..blocks import (
    Block,
    Fitted,
    leaf,
    listing,
    names,
    one_line,
    paragraph,
    readable,
    rich_text,
    safe,
    shorten,
    size,
)
from ..controls import button, menu
from ..exact_text import draw_exact_prose
from ..inputs import Labels, draw_note_field, in_full, label_choices, number_fields
from ..markdown import draw_markdown, plain_words
from ..view import Body, Dialog, View, draw_prompt, name_default, titled

_LEAST_BUDGET = 700
_LABELS_BUDGET, _COMPACT_LABELS_BUDGET = 1400, 400
_MOST_BUTTONS, _LONGEST_COMPACT_MENU = 10, 25
_ANSWER = FormField(name="answer", label="Your answer", type="text")


def numbers_choices(request: Request) -> bool:
    """Whether the card puts a number before each choice."""
    if not isinstance(request.content, Question):
        return False
    return label_choices(request.content.choices, _LABELS_BUDGET).numbered


class QuestionView(View[Question]):
    label = "Question"

    def body(self, budget: int, *, compact: bool) -> Body:
        request, question = self.request, self.content
        if not question.choices:
            verbs = ("yes", "no", "answer") if question.yes_no else ("answer",)
            return Body(draw_prompt(question.prompt, budget), [button(request, verb) for verb in verbs])
        labels = label_choices(question.choices, _COMPACT_LABELS_BUDGET if compact else _LABELS_BUDGET)
        if len(labels.texts) <= _MOST_BUTTONS:
            controls = [
                button(request, "choose", label=text, index=index) for index, text in enumerate(labels.texts)
            ]
        elif compact and len(labels.texts) > _LONGEST_COMPACT_MENU:
            return Body(Fitted(draw_prompt(question.prompt, budget).elements, cut=True), [])
        else:
            controls = [menu(request, labels.texts)]
        budget = max(budget - size(controls), _LEAST_BUDGET)
        if labels.complete:
            return Body(draw_prompt(question.prompt, budget), controls)
        if sum(map(len, question.choices)) > 2 * budget:  # They cannot fit, so they are spared the masking.
            return Body(draw_prompt(question.prompt, budget) + Fitted([], cut=True), controls)
        items = [item for choice in question.choices for item in paragraph(readable(in_full(choice, labels)))]
        listed = [listing(items, "ordered" if labels.numbered else "bullet") | {"border": 1}]
        prompt = draw_prompt(question.prompt, max(budget - size(listed), budget // 2))
        if size(prompt.elements) + size(listed) <= budget:
            return Body(prompt + Fitted(listed), controls)
        return Body(draw_prompt(question.prompt, budget) + Fitted([], cut=True), controls)

    def whole_text(self) -> str:
        labels = Labels([], numbered=True, complete=False)
        listed = [f"{n}. {in_full(choice, labels)}" for n, choice in enumerate(self.content.choices, 1)]
        return safe(self.content.prompt) + titled("Choices", "\n".join(listed))

    def in_full(self, revision: int) -> Fitted:
        choices = ((f"Choice {number}", choice) for number, choice in enumerate(self.content.choices, 1))
        return draw_exact_prose([("Prompt", self.content.prompt), *choices])

    def summary(self, limit: int) -> str:
        return plain_words(self.content.prompt, limit) or "(empty)"

    def typing_hint(self, state: CardState) -> str:
        if self.content.choices:
            return f"You can also reply in the thread: `#{self.request.number} your choice`."
        return f"You can also reply in the thread: `#{self.request.number}: your answer`."

    def after_deadline(self) -> str | None:
        return name_default(self.content.default)

    def progress(self) -> list[Block]:
        if (quorum := self.request.quorum) == 1:
            return []
        by_choice: dict[str, list[Who]] = {}
        for vote in self.request.votes:
            by_choice.setdefault(vote.choice or "", []).append(vote.by)
        tally = "".join(
            f"\n{one_line(choice, 40)}: {len(voters)} of {quorum} ({names(voters)})"
            for choice, voters in sorted(by_choice.items(), key=lambda entry: -len(entry[1]))
        )
        return paragraph(leaf(f"{quorum} people must choose the same", "bold"), shorten(tally, 500))

    def result(self, ending: Ending, budget: int) -> list[Block]:
        if ending.value is None:
            return []
        if ending.undelivered:
            return paragraph("Not delivered.")
        lead = paragraph("The default was taken:") if ending.outcome == "timed_out" else []
        return lead + draw_value(ending.value, budget)

    def dialog(self, verb: str) -> Dialog | None:
        return _AnswerDialog(self.content) if verb == "answer" else None


@dataclass
class _AnswerDialog(Dialog):
    question: Question

    def fields(self) -> dict[str, FormField]:
        return number_fields([_ANSWER])

    def blocks(self) -> list[Block]:
        prompt = draw_markdown(self.question.prompt, 3000).elements
        inputs = [draw_note_field(*entry) for entry in self.fields().items()]
        return [*([rich_text(prompt)] if prompt else []), *inputs]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        values, errors = read_values([_ANSWER], entered)
        return Answer(str(values.get(_ANSWER.name, "")).strip()), errors
