"""Reads replies that are for the whole run: `stop run`, `resume run` and `tell:`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..request import Request

HOW_TO_STOP = "That stopped nothing. To stop the run, type `stop run` or `stop run: why`."
HOW_TO_RESUME = "That resumed nothing. To let a stopped run ask again, type just `resume run`."
HOW_TO_TELL = "That told the agent nothing. Put your note after the colon: `tell: use the staging database`."

# Each character maps to one, so a position in the narrow text is the same in what was typed.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: " ", 0x3001: ",", 0x3002: "."}
_EMOJI = r":[a-z0-9_+-]{1,60}+:|[⚠⛔✋❌❗‼🚨🛑🙏\ufe0f]"
_MARKS = r"[`*_]*+"  # Code, bold and italics. Strike-through takes the words back, so it is not here.
_OPENING = re.compile(
    rf"(?:\s|{_EMOJI})*+(?P<marks>{_MARKS})(?:(?:please|pls),?\s+)?"
    r"(?:(?P<verb>stop(?:[\s,!]+stop)*|resume)(?:[ \t]+(?:(?P<run>(?:the |this )?run)|it))?"
    rf"|tell(?: the agent)?(?={_MARKS}[ \t]*:))(?![^\W_])(?P<closed>{_MARKS})",
    re.I,
)
_COURTESIES = re.compile(rf"(?:[\s,!.]|(?:please|pls|thanks|now|right now|immediately)\b|{_EMOJI})*+", re.I)
_URGING = re.compile(r"(?:[ \t,]++(?:please|pls|now|right now|immediately)\b)*+", re.I)
_SEPARATOR = re.compile(r"[ \t]*+(?:[:,;\n–—]|[!.]++(?=\s|[^\x00-\x7f])|!++|-(?=\s))\s*+")
_ALARM = re.compile(r"(?<!n't )(?<!n’t )(?<!not )\b(?:stop|halt|abort|cancel|kill|pause)\b", re.I)
_MOST_ALARM_WORDS = 6


@dataclass(frozen=True)
class Steering:
    verb: Literal["stop", "resume", "tell", "hint"]
    text: str = ""  # The reason, the note or the hint.


def read_steering(text: str, at: float, requests: Sequence[Request]) -> Steering | None:
    """None leaves the reply to the cards. `requests` holds at least those that were open at the time `at`."""
    narrow = text.translate(_NARROW)
    cards = [
        request.content
        for request in requests
        if request.first_shown is not None and request.first_shown < at < (request.closed or at + 1)
    ]
    if not (opening := _OPENING.match(narrow)):
        # An open card answers whatever is typed, and so does an ended one that the words were meant for.
        is_unanswered = not cards and _sounds_like_a_stop(narrow)
        if is_unanswered and not any(request.content.is_meant_to_decide(text) for request in requests):
            return Steering("hint", HOW_TO_STOP)
        return None
    verb, names_run = (opening["verb"] or "tell").lower(), bool(opening["run"])
    if any(card.is_option(text) for card in cards):
        return None
    if verb != "tell" and not names_run and any(card.read_reply(text) is not None for card in cards):
        return None
    # In "*stop run: why*", the marks close after the reason.
    end = len(text.rstrip().removesuffix("" if opening["closed"] else opening["marks"][::-1]))
    rest = narrow[opening.end() : end]
    if verb == "tell":
        note = text[opening.end() + rest.index(":") + 1 : end].strip()
        return Steering("tell", note) if note else Steering("hint", HOW_TO_TELL)
    is_bare = bool(_COURTESIES.fullmatch(rest))
    if verb == "resume":
        # It lets the agent act again, so it takes no conditions, and no hesitation.
        if names_run and is_bare and ".." not in rest:
            return Steering("resume")
        return Steering("hint", HOW_TO_RESUME) if names_run or is_bare else None
    if is_bare:
        return Steering("stop")
    urging = _URGING.match(rest)
    if urging and (separator := _SEPARATOR.match(rest, urging.end())):
        return Steering("stop", text[opening.end() + separator.end() : end].strip())
    # Someone who meant it must not be left to think that it worked.
    return Steering("hint", HOW_TO_STOP)


def _sounds_like_a_stop(text: str) -> bool:
    """As "wait, stop!" and "abort" do. They stop nothing, and silence would pass for success."""
    is_short = len(text.split(maxsplit=_MOST_ALARM_WORDS)) <= _MOST_ALARM_WORDS
    return is_short and not text.startswith(("#", "~")) and _ALARM.search(text) is not None
