"""The slash command's help."""

from ..blocks import Drawn, leaf, listing, one_line, paragraph, rich_text

_TITLE = "hilbot is where AI agents ask you for answers and approvals."
_IN_A_THREAD = {
    "approve": "approves the call",
    "reject: why": "rejects it, and tells the agent why",
    "#2 approve": "picks a card, where the thread has several",
    "// text": "is talk, and decides nothing",
}


def draw_help(command: str, *, understood: bool) -> Drawn:
    """`command` is the slash command as the operator has named it."""
    command = one_line(command, 40)
    commands = {command: "lists what waits for you", f"{command} help": "shows this"}
    elements = [] if understood else paragraph(f"{command} does not know that word, and did nothing.")
    elements += paragraph(leaf(_TITLE, "bold"))
    for lead, entries in (
        ("The app's Home tab has your whole list, and you can decide there. In any channel:", commands),
        ("To decide, press a button on the card, or reply in its thread:", _IN_A_THREAD),
    ):
        items = [
            item for typed, does in entries.items() for item in paragraph(leaf(typed, "code"), f" {does}")
        ]
        elements += [*paragraph(lead), listing(items)]
    return Drawn(_TITLE, [rich_text(elements)])
