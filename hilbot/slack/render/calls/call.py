"""A call's arguments on a card: the short ones first, then what it would change, then the long ones."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from heapq import nlargest

from pydantic import JsonValue

from ....core.kinds.supervision import MOST_COMPARED, MOST_SHOWN
from ....core.masking import MASK, mask_arguments, visible
from ....core.wording import counted, literal
from ..arguments import barred, draw_arguments, line_count, long_outline, outline, shown_name
from ..blocks import Block, Fitted, box, fit_masked, leaf, paragraph, shorten, size
from ..differences.diffs import diff, draw_patch
from ..differences.matching import MOST_STEPS
from ..differences.patches import patch_tally, without_mail
from ..differences.text_edits import Edit, edits_in
from ..differences.unseen_changes import caution, visible_apart
from ..exact_text import draw_exact
from ..excerpts import excerpt
from ..languages import extension_of, language_of
from .records import are_like_records, draw_records

_LONGEST_SHORT = 100
_PREVIEW = 800  # The room for a long value on a card that cannot hold everything anyway.
_LEAST_ROOM = 500
_MOST_FILES = 5  # Each is a post, and Approve waits for them all.
_TOO_LONG = f"too long to compare (over {MOST_COMPARED:,} characters), so both texts are attached"


@dataclass(frozen=True)
class _Piece:
    names: list[str]
    draw: Callable[[int], Fitted]
    is_change: bool = False


@dataclass(frozen=True)
class Call:
    arguments: Mapping[str, JsonValue]
    revealed: Collection[str]

    def draw(self, budget: int) -> tuple[Fitted, set[str]]:
        """The drawing, and the names of the arguments that may be cut short in it."""
        changes = list(self._changes())
        changed = {name for piece in changes for name in piece.names}
        short: dict[str, JsonValue] = {}
        long: list[_Piece] = []
        for name, value in self.arguments.items():
            if name in changed:
                continue
            if len(short) + len(long) > budget // 5 or _is_short(value):
                short[name] = value
            else:
                long.append(_Piece([name], partial(self._draw_long, name)))
        pieces = changes + long
        shown = draw_arguments(short, budget - min(len(pieces) * _LEAST_ROOM, budget // 2), self.revealed)
        cut = set(short) if shown.cut else set()
        drawn = _share(pieces, budget - size(shown.elements))
        for piece, fitted in zip(pieces, drawn, strict=False):
            shown += fitted
            cut.update(piece.names if fitted.cut else ())
        if left_out := [name for piece in pieces[len(drawn) :] for name in piece.names]:
            listed = shorten(
                ", ".join(shown_name(name[:80]) for name in [*dict.fromkeys(left_out)][:20]), 120
            )
            shown += fit_masked(
                listed, 300, lambda text: paragraph(leaf(f"There is more in {text}", "italic"))
            )
        return shown + Fitted([], cut=bool(left_out)), cut | set(left_out)

    def long_texts(self) -> dict[str, str]:
        """The arguments that get a file of their own, each with the end of that file's name."""
        lengths = {name: len(text) for name, text in self.arguments.items() if isinstance(text, str)}
        longest = [
            name for name in nlargest(_MOST_FILES, lengths, lengths.__getitem__) if lengths[name] > 700
        ]
        suffixes = {}
        for number, name in enumerate(filter(longest.__contains__, lengths), 1):
            is_plain = re.fullmatch(r"[A-Za-z_][\w-]{0,24}", name, re.ASCII) and name in self._masked(name, 0)
            suffixes[name] = f"-{name if is_plain else number}.{extension_of(name, self.arguments)}"
        return suffixes

    def text_of(self, name: str) -> str:
        (value,) = mask_arguments({name: self.arguments[name]}, self.revealed).values()
        return visible(str(value))

    def outline(self, without: Collection[str]) -> str:
        """Every argument, for a file. Those in `without` have files of their own."""
        elsewhere = dict.fromkeys(without, "")
        masked = mask_arguments({**self.arguments, **elsewhere}, self.revealed)
        return "\n".join(
            f"{shown_name(shown)}: {'(in its own file)' if name in without else long_outline(value)}"
            for name, (shown, value) in zip(self.arguments, masked.items(), strict=True)
        )

    def in_full(self) -> Fitted:
        """Every argument as it was given, for a modal."""
        start = excerpt(dict(self.arguments), MOST_SHOWN)
        assert isinstance(start, dict)
        shown = draw_exact(self._exact_texts(mask_arguments(start, self.revealed)))
        return shown + Fitted([], cut=start != self.arguments)

    def _exact_texts(self, masked: dict[str, JsonValue]) -> Iterator[tuple[str, str]]:
        short = {name: value for name, value in masked.items() if _is_short(value)}
        if short:
            yield (
                "Arguments",
                "\n".join(f"{shown_name(name)}: {literal(value)}" for name, value in short.items()),
            )
        for name, value in masked.items():
            if name not in short:
                yield shown_name(name), visible(value) if isinstance(value, str) else outline(value)

    def _masked(self, name: str, length: int) -> dict[str, JsonValue]:
        return mask_arguments({name: excerpt(self.arguments[name], length)}, self.revealed)

    @cached_property
    def _edits(self) -> list[tuple[list[str], list[Edit]]]:
        return list(edits_in(self.arguments))

    def _changes(self) -> Iterator[_Piece]:
        every = [edit for _, edits in self._edits for edit in edits]
        is_too_long = sum(len(edit.old) + len(edit.new) for edit in every) > MOST_COMPARED
        for names, edits in self._edits:
            if is_too_long:
                label = " → ".join(map(shown_name, mask_arguments(dict.fromkeys(names))))
                yield _Piece(names, partial(_not_compared, label))
                continue
            for edit in edits:
                yield _Piece(
                    names, _DrawnEdit(edit, names, self, MOST_STEPS // len(every)).draw, is_change=True
                )

    def _draw_long(self, name: str, budget: int) -> Fitted:
        whole = self.arguments[name]
        # More is read than fits, so that the cut does not fall inside a secret.
        ((shown, value),) = self._masked(name, budget + 500).items()
        was_cut = Fitted([], cut=excerpt(whole, budget + 500) != whole)
        label, extension = leaf(shown_name(shown), "bold"), extension_of(name, self.arguments)
        budget -= size(label) + 130
        if isinstance(whole, list) and isinstance(value, list) and are_like_records(value):
            heading = Fitted(paragraph(label, f": {counted(len(whole), 'row')}"))
            if (rows := draw_records(value, budget)).elements:
                return heading + rows + was_cut
        about, text = "", outline(value)
        if isinstance(whole, str) and isinstance(value, str):
            if extension == "diff":
                about, text = f" patch, {patch_tally(whole)}", visible(value)
            elif "\n" in value:
                about, text = f" text, {counted(line_count(whole), 'line')}", barred(value)
            elif value == value.strip():
                about, text = " text", visible(value)
        draw = draw_patch if extension == "diff" else partial(box, language=language_of(extension))
        boxed = fit_masked(text, budget, draw)
        if boxed.cut and extension == "diff":  # Its changes say more than a commit's headers.
            boxed = fit_masked(without_mail(text), budget, draw, cut=True)
        return Fitted(paragraph(label, f":{about}")) + boxed + was_cut


@dataclass(frozen=True)
class _DrawnEdit:
    edit: Edit
    names: list[str]
    call: Call
    steps: int

    def draw(self, budget: int) -> Fitted:
        heading, draw_diff = self._compared
        rest = draw_arguments(self.edit.rest, budget // 2, self._revealed(self.edit.rest))
        return Fitted(heading, differs=True) + rest + draw_diff(budget - size(heading + rest.elements))

    def _revealed(self, members: Collection[str]) -> Collection[str]:
        return members if set(self.names) <= set(self.call.revealed) else ()

    @cached_property
    def _compared(self) -> tuple[list[Block], Callable[[int], Fitted]]:
        edit = self.edit
        # They are masked under the argument's name, which may itself mark them as secret.
        texts: dict[str, JsonValue] = {edit.old_name: edit.old, edit.new_name: edit.new}
        (masked,) = mask_arguments({self.names[0]: texts}, self._revealed(self.names)).values()
        assert isinstance(masked, dict)
        old, new = map(str, masked.values())
        compared = diff(*visible_apart(old, new), steps=self.steps)
        (label,) = mask_arguments({self.names[0]: None})
        label = f"{shown_name(label)} {edit.place}" if edit.place else " → ".join(self.names)
        if old == new and MASK in new:
            # Most likely a secret is being replaced, so "no change" would be untrue.
            lines = "\n".join(line for line in new.split("\n") if MASK in line)
            heading = paragraph(leaf(label, "bold"), ": only what is masked can differ")
            return heading, lambda budget: fit_masked(barred(lines), budget, box)
        return paragraph(leaf(label, "bold"), f": {compared.tally}{caution(old, new)}"), compared.draw


def _is_short(value: JsonValue) -> bool:
    """Whether it reads well as JSON on one line. Escapes would double a path's backslashes."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_SHORT and not re.search(r'[\n"\\]', value)
    is_whole = excerpt(value, _LONGEST_SHORT) == value
    return is_whole and len(literal(value)) <= _LONGEST_SHORT and not are_like_records(value)


def _not_compared(label: str, budget: int) -> Fitted:
    return Fitted(paragraph(leaf(label, "bold"), f": {_TOO_LONG}"), cut=True)


def _share(pieces: list[_Piece], budget: int) -> list[Fitted]:
    """All of them in full, or else the start of as many as there is room for."""
    drawn: list[Fitted] = []
    left = budget
    for piece in pieces:
        fitted = piece.draw(max(left, _LEAST_ROOM))
        if fitted.cut or (left := left - size(fitted.elements)) < 0:
            break
        drawn.append(fitted)
    else:
        return drawn
    drawn, left = [], budget - 200
    for position, piece in enumerate(pieces):
        share = max(left // (len(pieces) - position), _LEAST_ROOM)
        fitted = piece.draw(min(share, _PREVIEW * (3 if piece.is_change else 1)))
        if (left := left - size(fitted.elements)) < 0:
            break
        drawn.append(fitted)
    return drawn
