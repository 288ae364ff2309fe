"""Finding the control that a test names in a view."""

from ..blocks.reading import Control, controls_of
from ..state.errors import Impossible
from ..state.model import Json


def find_control(view: Json, label: str) -> Control:
    controls = list(controls_of(view["blocks"]))
    for control in controls:
        if control.label == label:
            return control
    raise Impossible(f"There is no button {label!r} there. There are {[each.label for each in controls]}.")
