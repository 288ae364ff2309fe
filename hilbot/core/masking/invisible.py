"""Shows characters that would hide themselves."""

import re

from .lazy_pattern import lazy_pattern

_NOT_PLAIN = lazy_pattern(r"[^\n\t -~]")
# Unicode counts these as printable, though they leave no mark.
_BLANK = lazy_pattern(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """Write invisible, control and direction-changing characters as escapes. Newlines and tabs stay."""
    return _NOT_PLAIN.sub(_shown, text)


def _shown(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable() and not _BLANK.match(character):
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
