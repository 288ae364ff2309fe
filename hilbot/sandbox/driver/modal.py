"""A modal, as tests see it."""

from collections.abc import Mapping

from ..blocks import forms
from ..blocks.reading import Reading, label_of, options_of
from ..server import Server
from ..state.errors import Impossible
from ..state.model import Json, OpenView


class Modal:
    """A live view: it follows `views.update` and `response_action: update`."""

    def __init__(self, server: Server, view: OpenView) -> None:
        self._server = server
        self._view = view

    @property
    def title(self) -> str:
        return label_of(self._view.wire["title"])

    @property
    def text(self) -> str:
        return Reading(self._view.wire, self._server.workspace).text

    @property
    def fields(self) -> dict[str, str | list[str] | None]:
        """Each field's initial value, by its label. Options are given by their labels."""
        return {label: _initial(block["element"]) for label, block in self._inputs().items()}

    @property
    def closed(self) -> bool:
        return self._view.closed

    async def submit(self, values: Mapping[str, object] | None = None) -> dict[str, str]:
        """Fill in these fields, leave the rest at their initial values, and return the errors by label."""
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
