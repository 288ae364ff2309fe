"""Reads replies that are for the whole run: `stop run`, `resume run`, `tell:` and `revoke`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..kinds.base import Kind
from ..request import Request
from .grammar import split_card_number
from .near_misses import near_miss, urges_a_stop
from .stop_mentions import address_length, is_an_order, last_mention

HOW_TO_STOP = "That stopped nothing. To stop the run, type `stop run` or `stop run: why`."
HOW_TO_RESUME = "That resumed nothing. To let a stopped run ask again, type just `resume run`."
HOW_TO_TELL = "That told the agent nothing. Start with `tell:`, as in `tell: use the staging database`."
HOW_TO_REVOKE = (
    "That revoked nothing. Press a grant's Revoke button, or type `revoke grants` to end all here."
)
NOT_AN_ANSWER = "Nor was it sent as your answer. To answer with those words, use the card's button."
_HOW_TO = {"stop": HOW_TO_STOP, "resume": HOW_TO_RESUME, "tell": HOW_TO_TELL, "revoke": HOW_TO_REVOKE}

# Each character maps to one, so a position in the narrow text is the same in what was typed.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: " ", 0x3001: ",", 0x3002: "."}
_EMOJI = r":[a-z0-9_+-]{1,60}+:|[⚠⛔✋❌❗‼🚨🛑🙏\ufe0f]"
_MARKS = r"[`*_]*+"  # Code, bold and italics. Strike-through takes the words back, so it is not here.
_OPENING = re.compile(
    rf"(?:\s|{_EMOJI})*+(?P<marks>{_MARKS})(?:(?:please|pls),?\s+)?"
    r"(?:(?P<verb>stop(?:[\s,!]+stop)*|resume)(?:[ \t]+(?:(?P<run>(?:the |this )?run)|it))?"
    r"|(?P<revoke>revoke)(?:[ \t]+(?:(?P<grant>(?:the |this |all )?grants?)|it|all))?"
    rf"|tell(?: (?:it|(?:the )?(?:agent|bot))|(?={_MARKS}[ \t]*:)))(?![^\W_])(?P<closed>{_MARKS})",
    re.I,
)
_COURTESIES = re.compile(rf"(?:[\s,!.]|(?:please|pls|thanks|now|right now|immediately)\b|{_EMOJI})*+", re.I)
_URGING = re.compile(r"(?:[ \t,]++(?:please|pls|now|right now|immediately)\b)*+", re.I)
_SEPARATOR = re.compile(r"[ \t]*+(?:[:,;\n–—]|[!.]++(?=\s|[^\x00-\x7f])|!++|-(?=\s))\s*+")
# A bare "if" or "or" as often begins a reason, and a stop that is missed costs more than one too many.
_CONDITION = re.compile(r"(?:but )?only (?:if|when|once|after)\b", re.I)


@dataclass(frozen=True)
class Steering:
    verb: Literal["stop", "resume", "tell", "revoke", "hint"]
    text: str = ""  # The reason, the note or the hint.


def read_steering(text: str, at: float, requests: Sequence[Request]) -> Steering | None:
    """None leaves the reply to the cards. `requests` holds at least those that were open at the time `at`."""
    cards = _open_at(at, requests)
    if any(card.is_option(text) or card.is_option(split_card_number(text)[1]) for card in cards):
        return None
    steering = _read(text, cards, requests)
    if steering and steering.verb == "hint" and any(card.takes_any_text for card in cards):
        return Steering("hint", f"{steering.text} {NOT_AN_ANSWER}")
    return steering


def mentions_a_stop(text: str) -> bool:
    """If a card or a note takes such a text, its writer is still to be told that it stopped nothing."""
    return last_mention(text.translate(_NARROW)) is not None


def answers_with_a_stop(text: str, at: float, requests: Sequence[Request]) -> bool:
    """As "wait, stop!" does under a free-text question. The agent gets the words, and its run goes on."""
    return any(card.takes_any_text for card in _open_at(at, requests)) and urges_a_stop(text)


def _open_at(at: float, requests: Sequence[Request]) -> list[Kind]:
    return [
        request.content
        for request in requests
        if request.first_shown is not None and request.first_shown < at < (request.closed or at + 1)
    ]


def _read(text: str, cards: Sequence[Kind], requests: Sequence[Request]) -> Steering | None:
    narrow = text.translate(_NARROW)
    opening = _read_opening(text, narrow, cards)
    if opening and opening.verb in ("stop", "tell"):
        return opening
    if mention := last_mention(narrow):
        return _read_mention(text, narrow, mention, cards)
    # An open card answers whatever is typed, and so does an ended one that the words were meant for.
    if opening or cards or not (verb := near_miss(narrow)):
        return opening
    is_late = any(request.content.is_meant_to_decide(split_card_number(text)[1]) for request in requests)
    return None if is_late else Steering("hint", _HOW_TO[verb])


def _read_opening(text: str, narrow: str, cards: Sequence[Kind]) -> Steering | None:
    if not (opening := _OPENING.match(narrow)):
        return None
    verb = (opening["verb"] or opening["revoke"] or "tell").lower()
    # In "*stop run: why*", the marks close after the reason.
    end = len(text.rstrip().removesuffix("" if opening["closed"] else opening["marks"][::-1]))
    rest = narrow[opening.end() : end]
    is_exact = bool(opening["run"] or opening["grant"]) or (verb == "tell" and rest.lstrip()[:1] == ":")
    if not is_exact and any(card.read_reply(text) is not None for card in cards):
        return None
    if verb == "tell":
        note = text[opening.end() + rest.index(":") + 1 : end].strip() if is_exact else ""
        return Steering("tell", note) if note else Steering("hint", HOW_TO_TELL)
    if verb == "resume":
        is_bare = bool(_COURTESIES.fullmatch(rest))
        # It lets the agent act again, so it takes no conditions, and no hesitation.
        if is_exact and is_bare and ".." not in rest:
            return Steering("resume")
        return Steering("hint", HOW_TO_RESUME) if is_exact or is_bare else None
    reason = _reason(text[opening.end() : end])
    # Someone who meant it must not be left to think that it worked.
    if verb == "revoke":
        is_command = not reason or (is_exact and rest.lstrip()[:1] == ":")
        may_be_an_answer = not is_command and any(card.takes_any_text for card in cards)
        return Steering("hint", HOW_TO_REVOKE) if reason is None or may_be_an_answer else Steering("revoke")
    return Steering("hint", HOW_TO_STOP) if reason is None else Steering("stop", reason)


def _read_mention(text: str, narrow: str, mention: re.Match[str], cards: Sequence[Kind]) -> Steering | None:
    """`stop run` after other words, which become its reason."""
    before, after = slice(address_length(narrow), mention.start()), slice(mention.end(), None)
    reason = _reason(text[after])
    if reason is not None and is_an_order(narrow[before]):
        return Steering("stop", " ".join(filter(None, [text[before].rstrip(" \t\n,;，-–—`*_"), reason])))
    if any(card.is_meant_to_decide(split_card_number(text)[1]) for card in cards):
        return None  # A rejection must not be lost for what its comment says.
    return Steering("hint", HOW_TO_STOP)


def _reason(rest: str) -> str | None:
    """From what follows a command. None if that may change its meaning, as "if it fails" does."""
    narrow = rest.translate(_NARROW)
    if _COURTESIES.fullmatch(narrow):
        return ""
    urging = _URGING.match(narrow)
    separator = urging and _SEPARATOR.match(narrow, urging.end())
    if not separator or (separator[0].strip() in (",", "-") and _CONDITION.match(narrow, separator.end())):
        return None
    return rest[separator.end() :].strip()
