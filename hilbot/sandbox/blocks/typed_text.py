"""What Slack's client makes of the text that a person types."""

import re

from ..state.workspace import Workspace
from . import mrkdwn

_VARIATION_SELECTOR = "\ufe0f"
_SHORTCODES = {glyph.rstrip(_VARIATION_SELECTOR): name for name, glyph in reversed(mrkdwn.EMOJI.items())}
_GLYPH = re.compile(f"({'|'.join(map(re.escape, _SHORTCODES))}){_VARIATION_SELECTOR}?")
_CODE = re.compile(r"(```.+?```|`[^`\n]+`)", re.DOTALL)


def to_wire(typed: str, workspace: Workspace) -> str:
    text = _GLYPH.sub(lambda match: f":{_SHORTCODES[match[1]]}:", mrkdwn.escape(typed.strip()))
    # In code, names stay as typed, but addresses are still linked.
    return "".join(
        mrkdwn.autolink(part, workspace, names=position % 2 == 0)
        for position, part in enumerate(_CODE.split(text))
    )


def from_wire(text: str, workspace: Workspace) -> str:
    """A message as its author finds it when they edit it."""

    def as_typed(control: re.Match[str]) -> str:
        target, _, label = control[1].partition("|")
        if target[0] in "@#!":
            return target[0].replace("!", "@") + workspace.name_of(target[1:].removeprefix("subteam^"))
        return label or target

    return mrkdwn.unescape(re.sub(r"<([^<>|][^<>]*)>", as_typed, text))
