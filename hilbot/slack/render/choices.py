"""Labels for buttons and menus, which must be short and must differ."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.masking import mask_text, visible
from .blocks import one_line, shorten, width

LONGEST_LABEL = 75
_SEEN_ON_A_PHONE = 30


@dataclass(frozen=True)
class Labels:
    texts: list[str]
    numbered: bool
    complete: bool  # Whether the labels alone tell the reader all of each choice.


def label_choices(choices: Sequence[str], budget: int = 100 * LONGEST_LABEL) -> Labels:
    """Labels of about `budget` characters in all. They are numbered if any is cut or looks like another."""
    whole = [one_line(choice, LONGEST_LABEL + 10) for choice in choices]
    limit = LONGEST_LABEL
    if sum(min(width(text), limit) for text in whole) > budget:
        limit = max(8, budget // len(choices))
    if any(width(text) > limit or not _as_seen(text).strip() for text in whole) or _look_alike(whole):
        return Labels([shorten(f"{n}. {text}", limit) for n, text in enumerate(whole, 1)], True, False)
    complete = all(
        max(len(text), len(choice)) <= _SEEN_ON_A_PHONE and "\n" not in choice.strip()
        for text, choice in zip(whole, choices, strict=True)
    )
    return Labels(whole, False, complete)


def in_full(choice: str, labels: Labels) -> str:
    """Where choices are numbered, what tells them apart may be a space or a character that cannot be seen."""
    text = mask_text(choice)
    if not labels.numbered:
        return text
    return visible(text if text == " ".join(text.split()) else f"“{text}”")


def _look_alike(labels: list[str]) -> bool:
    return len(set(map(_as_seen, labels))) < len(labels)


def _as_seen(label: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKC", label) if visible(c) == c)[:_SEEN_ON_A_PHONE]
