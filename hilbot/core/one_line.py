"""Which characters a name or a title may hold.

Some that cannot be seen are part of how people write. Each is allowed only where it does that work, so
that none can reorder a line, or make two Latin names look like one.
"""

import unicodedata

from .masking.lazy_pattern import lazy_pattern

_EMOJI = "\u2190-\u21ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_JOINING = "\u0620-\u06ff\u0710-\u07ff\u0860-\u0dff\u1000-\u109f\u1780-\u17ff"  # Arabic, Indic and the like.
_NEEDED = lazy_pattern(
    rf"(?<=[{_JOINING}])[\u200c\u200d](?![A-Za-z])"
    rf"|(?:(?<=[{_EMOJI}])|(?<=[{_EMOJI}]\ufe0f))\u200d(?=[{_EMOJI}])"
    # The flags of England, Scotland and Wales. Any other run of these tags could hide a text.
    "|\U0001f3f4\U000e0067\U000e0062"
    "(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f"
    "|[\U0001f300-\U0001faff]"  # The newest emoji are unknown to this Python.
)
_DIRECTION_MARKS = "\u200e\u200f\u061c"


def odd_character(text: str, *, title: bool = False) -> str | None:
    """The first that may not be there. A `title` is never matched or typed, so it may have any space."""
    if text.isprintable():
        return None
    is_right_to_left = any(unicodedata.bidirectional(c) in ("R", "AL") for c in filter(str.isalpha, text))
    for character in _NEEDED.sub("", text):
        is_space = unicodedata.category(character) == "Zs"
        is_typography = is_space or (is_right_to_left and character in _DIRECTION_MARKS)
        if not (character.isprintable() or (title and is_typography)):
            return character
    return None
