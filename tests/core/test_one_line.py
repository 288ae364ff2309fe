"""Names and titles as people really write them."""

import pytest

from hilbot import InvalidRequest
from hilbot.core.protocol import Run
from hilbot.core.wire import checked


def tags(text):
    return "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in text) + "\U000e007f"


NAMES = [
    "گزارش\u200cها-1403",
    "ශ්\u200dරී",
    "അവന്\u200d",
    "👩\u200d💻 review",
    "👩🏽\u200d💻",
    "🏳\ufe0f\u200d🌈",
    "\U0001fa77 release",
    tags("gbsct"),
]
TITLES = ["Déploiement\u00a0: 3\u202f000\u00a0€", "本番\u3000デプロイ", "שלום\u200f (v2)"]
NEITHER = [
    "pay\u200cment",
    "pay\u200dment",
    "👩\u200dadmin",
    "ش\u200c\u200cش",
    "pay\u200fment",
    "שלום \u202etxt.exe",
    "שלום \u2067x",
    "a\u200bb",
    "a\u00adb",
    "a\u2028b",
    "a\nb",
    "\u00a0",
    tags("approve"),
]


@pytest.mark.parametrize("text", NAMES + TITLES + NEITHER)
def test_an_unseen_character_is_taken_only_where_writing_needs_it(text):
    for field, taken in (("id", NAMES), ("title", NAMES + TITLES)):
        if text in taken:
            assert getattr(checked(Run, **{field: text}), field) == text
        else:
            with pytest.raises(InvalidRequest, match=r"replace its U\+[0-9A-F]{4}|is empty"):
                checked(Run, **{field: text})


def test_a_name_over_255_characters_is_refused():
    assert checked(Run, id="a" * 255).id == "a" * 255
    with pytest.raises(InvalidRequest, match="at most 255"):
        checked(Run, id="a" * 256)
