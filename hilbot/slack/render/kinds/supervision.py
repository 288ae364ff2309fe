"""A review's card, and the dialog that retries an agent."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.actions import Action, Order
from ....core.forms import Errors, Raw
from ....core.kinds import FormField, Supervision
from ....core.request import CardState
from ....core.results import Ending
from ..arguments import draw_value
from ..blocks import Block, Fitted, fit, leaf, names, one_line, paragraph, rich_text, safe, size
from ..controls import button
from ..diffs import draw_changes
from ..exact_text import draw_exact_prose
from ..inputs import draw_field, draw_note_field, number_fields
from ..markdown import draw_markdown, plain_words
from ..view import Body, Dialog, NoteDialog, View, name_default, titled

_MOST_COMMANDS = 3
_MOST_OPTIONS = 100
_START_AGAIN, _CHANGES_IN_FULL = 240, 12_000


class SupervisionView(View[Supervision]):
    label = "Review"

    def body(self, budget: int, *, compact: bool) -> Body:
        request, supervision, budget = self.request, self.content, budget - 600
        within_reach = Fitted([])
        for label, listed in _within_reach(supervision).items():
            within_reach += _labelled(label, listed, budget // 7)
        changes = self._changes(budget // 2)
        budget -= size(within_reach.elements + changes.elements)
        output = draw_markdown(supervision.output, budget, quoted=True, tables=True)
        if output.cut and changes.elements:
            # The reader has seen most of it, and a long start would only push the buttons away.
            output = draw_markdown(supervision.output, min(budget, _START_AGAIN), quoted=True)
        if changes.elements:
            output = changes + Fitted(paragraph(leaf("The new output", "bold"))) + output
        if not supervision.output.strip():
            output += Fitted(paragraph(leaf("The output is empty.", "italic")))
        controls = [
            button(request, "continue"),
            *([button(request, "retry")] if supervision.agents else []),
            button(request, "stop"),
            button(request, "stop_note"),
        ]
        return Body(output + within_reach, controls)

    def whole_text(self) -> str:
        parts = (titled(label, safe(listed)) for label, listed in _within_reach(self.content).items())
        return safe(self.content.output) + "".join(parts)

    def in_full(self, revision: int) -> Fitted | None:
        outputs = [*self.request.earlier_outputs, self.content.output]
        if not 0 <= (age := self.request.revision - revision) < len(outputs):
            return None
        changes = Fitted([] if age else self._changes(_CHANGES_IN_FULL).elements)
        return changes + draw_exact_prose([("The output", outputs[-1 - age])])

    def _changes(self, budget: int) -> Fitted:
        request = self.request
        if request.revision == 1 or not request.earlier_outputs:
            return Fitted([])
        return draw_changes(request.earlier_outputs[-1], self.content.output, budget)

    def summary(self, limit: int) -> str:
        lead = f"Revision {self.request.revision} · " if self.request.revision > 1 else ""
        return lead + (plain_words(self.content.output, limit - len(lead)) or "(empty)")

    def typing_hint(self, state: CardState) -> str:
        commands = ["continue", "continue: your text"]
        commands += ["retry agent: feedback"] if self.content.agents else []
        commands += ["store key"] if self.content.store_keys is not None else []
        commands += ["tool(arguments)"] if self.content.tools else []
        return f"Or reply in the thread: {', '.join(f'`{c}`' for c in commands)} or `stop`."

    def after_deadline(self) -> str | None:
        return name_default(self.content.default)

    def heading_details(self) -> list[str]:
        return [] if self.content.name == "supervisor" else [one_line(self.content.name, 60)]

    def progress(self) -> list[Block]:
        lines, waiting = [], self.request.waiting_commands
        for command in waiting[:_MOST_COMMANDS]:
            doing = "Working" if command is waiting[0] else "Queued"
            sender = f" from {names([command.by])}" if command.by else ""
            lines += paragraph(
                leaf(f"⏳ {doing}: ", "bold"), leaf(one_line(command.text, 60), "code"), sender
            )
        if (more := len(waiting) - _MOST_COMMANDS) > 0:
            lines += paragraph(f"and {more} more")
        return lines

    def outcome_words(self, ending: Ending) -> str:
        if ending.outcome in ("timed_out", "withdrawn"):
            return super().outcome_words(ending)
        last = [command.kind for command in self.request.commands if command.kind in ("continue", "stop")]
        return "🚫 Stopped" if ending.outcome == "rejected" or last[:1] == ["stop"] else "✅ Continued"

    def result(self, ending: Ending, budget: int) -> list[Block]:
        if ending.value in (None, self.content.output):
            return []
        return paragraph("The output above was replaced with:") + draw_value(ending.value, budget)

    def dialog(self, verb: str) -> Dialog | None:
        if verb == "stop_note":
            return NoteDialog("reason", lambda reason: Order(f"stop: {reason}" if reason else "stop"))
        return _RetryDialog(self) if verb == "retry" else None


@dataclass
class _RetryDialog(Dialog):
    view: SupervisionView

    outlasts_revisions = True
    blank = ""

    def fields(self) -> dict[str, FormField]:
        if not (offered := self.view.content.agents[:_MOST_OPTIONS]):
            return {}
        only = offered[0] if len(offered) == 1 else None
        agent = FormField(name="agent", label="Agent", type="choice", options=[*offered], initial=only)
        feedback = FormField(
            name="feedback", label="Feedback", type="text", required=False, hint="What to change."
        )
        return number_fields([agent, feedback])

    def blocks(self) -> list[Block]:
        heading = rich_text(paragraph(self.view.summary(200), kind="quote"))
        inputs = [
            (draw_field if field.options else draw_note_field)(block_id, field)
            for block_id, field in self.fields().items()
        ]
        return [heading, *inputs]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        agents = {str(position): name for position, name in enumerate(self.view.content.agents)}
        agent, feedback = agents.get(str(entered.get("agent"))), str(entered.get("feedback", "")).strip()
        order = Order(f"retry {agent}: {feedback}".removesuffix(": "))
        return order, {} if agent else {"agent": "Choose an agent."}


def _labelled(label: str, text: str, budget: int) -> Fitted:
    return fit(text, max(budget, 250), lambda shown: paragraph(leaf(f"{label}: ", "bold"), shown))


def _within_reach(supervision: Supervision) -> dict[str, str]:
    lists = {
        "Agents": supervision.agents,
        "Tools": [name + (shape or "()") for name, shape in supervision.tools.items()],
        "Store keys": supervision.store_keys or [],
    }
    return {label: ", ".join(listed).replace("\n", "\\n") for label, listed in lists.items() if listed}
