"""A modal, as tests see it."""

from collections.abc import Mapping

from ..blocks import forms
from ..blocks.reading import Control, Reading, controls_of, label_of, options_of
from ..server import Server
from ..state.model import Impossible, Json, OpenView


class Modal:
    """A modal on a person's screen, from `Person.modal()`.

    Its properties follow `views.update` and `response_action: update`.
    """

    def __init__(self, server: Server, view: OpenView) -> None:
        self._server = server
        self._view = view

    @property
    def title(self) -> str:
        """The modal's title."""
        return label_of(self._view.wire["title"])

    @property
    def text(self) -> str:
        """All that a person sees, without markup."""
        return Reading(self._view.wire, self._server.workspace).text

    @property
    def fields(self) -> dict[str, str | list[str] | None]:
        """Each field's initial value, by its label. Options are given by their labels."""
        return {label: _initial(block["element"]) for label, block in self._inputs().items()}

    @property
    def buttons(self) -> list[str]:
        """The labels of buttons and of select options, apart from Submit and Cancel."""
        return [control.label for control in controls_of(self._view.wire["blocks"])]

    @property
    def closed(self) -> bool:
        """Whether the modal has closed."""
        return self._view.closed

    async def click(self, label: str) -> bool:
        """Click a button or pick an option, and return whether the bot acknowledged it.

        Args:
            label: One of `buttons`.
        """
        view = self._view
        control = find_control(view.wire, label)
        return await self._server.run(self._server.client.click_in_view(view.user, view.wire, control))

    async def submit(self, values: Mapping[str, object] | None = None) -> dict[str, str]:
        """Fill in fields and submit the modal.

        Args:
            values: Values by field label. Options are given by their labels, and True ticks every checkbox.
                Fields that are left out keep their initial values.

        Returns:
            The errors by field label. It is empty if the submission was accepted.

        Example:
            assert await modal.submit({"amount": 20}) == {}
        """
        inputs = self._inputs()
        entered = {}
        for label, value in (values or {}).items():
            if label not in inputs:
                raise Impossible(f"The modal has no field {label!r}. It has {list(inputs)}.")
            entered[inputs[label]["block_id"]] = _entered(inputs[label]["element"], value)
        labels = {block["block_id"]: label_of(block["label"]) for block in forms.inputs_of(self._view.wire)}
        errors = await self._server.run(self._server.client.submit(self._view, entered))
        return {labels[block_id]: error for block_id, error in errors.items()}

    async def close(self) -> None:
        """Dismiss the modal without submitting it."""
        await self._server.run(self._server.client.dismiss(self._view))

    def __repr__(self) -> str:
        return f"<Modal {self.title!r}: {self.text[:400]!r}>"

    def _inputs(self) -> dict[str, Json]:
        return {label_of(block["label"]): block for block in forms.inputs_of(self._view.wire)}


def _initial(element: Json) -> forms.Value:
    value = forms.initial_value(element)
    labels = {option["value"]: label_of(option["text"]) for option in options_of(element)}
    return [labels[each] for each in value] if isinstance(value, list) else labels.get(value, value)


def _entered(element: Json, value: object) -> forms.Value:
    options = {label_of(option["text"]): str(option["value"]) for option in options_of(element)}

    def choose(label: object) -> str:
        if str(label) not in options:
            raise Impossible(f"There is no option {label!r}. There are {list(options)}.")
        return options[str(label)]

    if value is None:
        return None
    if element["type"] in forms.SINGLE:
        return choose(value)
    if element["type"] not in forms.SEVERAL:
        return str(value)
    if isinstance(value, bool):
        return list(options.values()) if value else []
    return [choose(label) for label in (value if isinstance(value, list | tuple | set) else [value])]


# Finding the control that a test names in a view.


def find_control(view: Json, label: str) -> Control:
    controls = list(controls_of(view["blocks"]))
    for control in controls:
        if control.label == label:
            return control
    raise Impossible(f"There is no button {label!r} there. There are {[each.label for each in controls]}.")
