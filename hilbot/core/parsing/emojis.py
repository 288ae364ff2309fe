"""Emoji, which Slack carries as `:shortcodes:`."""

import re
from collections.abc import Mapping

SHORTCODE = r":[a-z0-9_+-]{1,60}+:"
FRIENDLY = (
    r":(?:\+1|thumbsup|white_check_mark|heavy_check_mark|ok_hand|pray|rocket|tada|shipit|slightly_smiling_face"
    r"|smile|skin-tone-\d):|[👍✅✔👌🙏🚀🎉🙂😄\ufe0f\U0001f3fb-\U0001f3ff]"
)

_CODE_OR_SHORTCODES = re.compile(rf"```.+?```|`[^`\n]+`|(?P<shortcodes>(?:{SHORTCODE})++)", re.S)
_PART_OF_A_NAME = re.compile(r"[A-Za-z0-9:]{2}")
_SKIN_TONES = {f"skin-tone-{number}": chr(0x1F3F9 + number) for number in range(2, 7)}


def with_glyphs(text: str, drawn: Mapping[str, str | None] | None = None) -> str:
    """Turn shortcodes into emoji, except in code and inside a name such as `user:100:name`.

    `drawn` holds the only names that are emoji here, each with its glyph if that is known.
    """

    def glyph(shortcode: re.Match[str]) -> str:
        name = shortcode[0].strip(":")
        if name in _SKIN_TONES:
            return _SKIN_TONES[name]
        if drawn is not None and name not in drawn:
            return shortcode[0]
        return (drawn or {}).get(name) or _look_up(shortcode[0])

    def convert(found: re.Match[str]) -> str:
        neighbours = text[found.start() - 1 : found.start()] + text[found.end() : found.end() + 1]
        if not found["shortcodes"] or _PART_OF_A_NAME.fullmatch(neighbours):
            return found[0]
        return re.sub(SHORTCODE, glyph, found[0])

    return _CODE_OR_SHORTCODES.sub(convert, text)


def _look_up(shortcode: str) -> str:
    import emoji  # Its table is slow to load, and most replies need none of it.

    return emoji.emojize(shortcode, language="alias")
