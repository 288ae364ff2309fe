"""Grants: the dialog Allow for a while, and their list in App Home."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...core.actions import Action, Approve, Terms
from ...core.forms import Errors, Raw
from ...core.grants import MOST_USES, Grant, Offer, length_words
from ...core.kinds import FormField
from ...core.request import Request
from ...core.wording import counted, literal
from .arguments import excerpt, shown_name
from .blocks import (
    Block,
    context,
    leaf,
    local_time,
    mrkdwn,
    one_line,
    option,
    paragraph,
    plain,
    rich_text,
    shorten,
)
from .controls import button, revoke_button
from .inputs import input_block, text_box
from .view import Dialog


def grant_buttons(request: Request) -> list[Block]:
    if (offer := Offer.of(request)) is None:
        return []
    return [button(request, "allow", label=offer.label) if offer.effects else button(request, "grant")]


# The dialog "Allow for a while".

_IN_A_GROUP = 10  # Slack's limit for checkboxes.
_OPTION = 75
_LENGTHS = (60, 300, 900, 1800, 3600, 7200, 14_400, 28_800, 86_400, 604_800)
_EXACT = "0"
_UNSEEN = "Hidden. While this is ticked, no later call can match."


@dataclass
class GrantDialog(Dialog):
    offer: Offer

    def fields(self) -> dict[str, FormField]:
        pins = [f"pins:{number}" for number in range(len(self._groups()))]
        names = [*self.offer.shell_arguments, *pins, "length", "uses"]
        return {f"grant:{name}": FormField(name=name, label=name, type="text") for name in names}

    def blocks(self) -> list[Block]:
        action = leaf(one_line(self.offer.call.action or "", 255), "bold", "code")
        on = " on the same object" if self.offer.call.receiver else ""
        effect = f"{on} in this run go through unasked. You can revoke that in the thread."
        uses_hint = "Not counting this one. Leave it empty for no limit."
        return [
            rich_text(paragraph("Approve this call, and let matching calls of ", action, effect)),
            *map(self._command, self.offer.shell_arguments),
            *(self._pins(number, group) for number, group in enumerate(self._groups())),
            self._length(),
            input_block("grant:uses", "Most calls", text_box(), required=False, hint=uses_hint),
        ]

    def read(self, entered: Mapping[str, Raw]) -> tuple[Action, Errors]:
        """Whatever the submission leaves out stays as narrow as it can be."""
        unpinned = frozenset(
            name
            for number, group in enumerate(self._groups())
            if isinstance(ticked := entered.get(f"pins:{number}"), list)
            for position, name in enumerate(group)
            if str(position) not in ticked
        )
        prefixes = {
            name: words
            for name in self.offer.shell_arguments
            for words in self.offer.prefixes(name)
            if entered.get(name) == str(len(words))
        }
        errors: Errors = {}
        length = next((each for each in self._lengths() if str(each) == entered.get("length")), 0)
        if not length:
            errors["length"] = "Choose how long."
        typed = str(entered.get("uses") or "").strip()
        uses = int(typed.replace(",", "")) if re.fullmatch(r"\d{1,9}|\d{1,3}(,\d{3}){1,2}", typed) else None
        if typed and not 1 <= (uses or 0) <= MOST_USES:
            errors["uses"] = f"Give a whole number from 1 to {MOST_USES:,}, or leave it empty for no limit."
        return Approve(terms=Terms(length, unpinned, prefixes, uses)), errors

    def _groups(self) -> list[list[str]]:
        names = self.offer.can_unpin
        return [names[start : start + _IN_A_GROUP] for start in range(0, len(names), _IN_A_GROUP)]

    def _lengths(self) -> list[float]:
        return [self.offer.longest, *(each for each in reversed(_LENGTHS) if each < self.offer.longest)]

    def _value(self, name: str) -> str:
        return shorten(literal(excerpt(self.offer.call.arguments[name], 2 * _OPTION)), _OPTION)

    def _command(self, name: str) -> Block:
        is_unseen, prefixes = name in self.offer.call.unseen, self.offer.prefixes(name)
        exact = option("Exactly this one", _EXACT)
        exact["description"] = plain(
            "Hidden, so no later call can match." if is_unseen else self._value(name)
        )
        starts = [option(f"Starts with: {' '.join(words)}", len(words)) for words in prefixes]
        hint = (
            "Other commands, and options that are not known to be harmless, are still asked."
            if prefixes
            else "Only a plain command that names its own work can be loosened."
        )
        element = {"type": "radio_buttons", "options": [exact, *starts], "initial_option": exact}
        return input_block(f"grant:{name}", name, element, required=True, hint=hint)

    def _pins(self, number: int, names: Sequence[str]) -> Block:
        options = [
            option(shorten(shown_name(name), _OPTION), position)
            | {"description": plain(_UNSEEN if name in self.offer.call.unseen else self._value(name))}
            for position, name in enumerate(names)
        ]
        element = {"type": "checkboxes", "options": options, "initial_options": options}
        label = "Must stay the same" + (f" ({number + 1})" if number else "")
        hint = "Untick an argument to allow any value for it."
        return input_block(f"grant:pins:{number}", label, element, required=False, hint=hint)

    def _length(self) -> Block:
        options = [option(length_words(each), each) for each in self._lengths()]
        element = {"type": "static_select", "options": options, "initial_option": options[0]}
        return input_block("grant:length", "For", element, required=True)


# The grants that a person may revoke, for App Home.

_MOST_IN_HOME = 8


def draw_home_grants(grants: Sequence[Grant]) -> list[Block]:
    if not grants:
        return []
    blocks: list[Block] = [{"type": "divider"}, {"type": "header", "text": plain("Allowed for a while")}]
    for grant in grants[:_MOST_IN_HOME]:
        scope: Block = {
            "type": "section",
            "block_id": f"home:{grant.id}",
            "text": plain(shorten(grant.scope, 2000)),
        }
        place = "Direct message" if grant.channel.startswith("D") else f"<#{grant.channel}>"
        uses = f"{grant.uses:,} of {counted(grant.max_uses, 'call')}" if grant.max_uses else None
        terms = f"*Until {local_time(grant.expires_at)}* · {uses or counted(grant.uses, 'call')} so far"
        about = f"From {one_line(grant.by.name, 40)} · run {one_line(grant.run_id, 60)}"
        blocks += [
            scope | {"accessory": revoke_button(grant.request_id)},
            context(mrkdwn(terms), mrkdwn(f"{place} · card #{grant.card}"), plain(about)),
        ]
    if more := len(grants[_MOST_IN_HOME:]):
        blocks.append(context(plain(f"and {more:,} more, each with Revoke in its thread")))
    return blocks
