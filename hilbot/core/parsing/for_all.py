"""Reads a verdict on a whole shared card, such as `reject all: why`."""

import re
from collections.abc import Collection

from .grammar import Verdict, read_verdict, split_card_number, unstyled

_FOR_ALL = re.compile(
    r"(?P<verb>(?:(?:yes|no),? )?(?:i )?(?:approved?|reject(?:ed)?|deny|denied))\s+(?P<style>[*_`]*+)"
    r"(?:(?:(?:them|these|those)\s+)?(?:all|(?P<both>both))(?:\s+of\s+(?:them|these|those))?|everything"
    r"|(?P<some>[#＃]?\d{1,2}|(?:the\s+)?(?:rest|others?|remaining|first|last)))"
    r"(?P=style)(?![^\W_])(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
# Without one of these, the next words may narrow it: "reject all over 100".
_SETS_OFF = re.compile(r"\s*+[:,.!\n：，。！、]|\s*\n|\s+[-–—]+\s|[–—]")
_EXCEPTION = re.compile(
    r"\b(?:exc?ept|excluding|other than|apart from|besides)\b|^but\b"
    r"|^(?:keep|leave)\s+(?:the\s+)?(?:\d|(?:first|second|third|last|one|others?|rest)\b)",
    re.I,
)
# What follows a number or "last" where that stands for a call, and not for "2 mins" or "last time".
_OF_A_CALL = (
    r"(?=\s*+(?:$|[:;!&+)–—-]|[.,](?!\d)|,\d\d?\b|(?:and|or|to|too|only|please|pls|is|are|looks?|can|ok|fine"
    r"|ones?|two|three|\d\d?|calls?|rows?|of)\b))"
)


def split_for_all(text: str) -> tuple[int | None, re.Match[str]] | None:
    """Any card number, and the rest. None unless a verb is followed by "all" or by some of the calls."""
    number, rest = split_card_number(unstyled(text))
    typed = _FOR_ALL.fullmatch(unstyled(rest))
    if typed and typed["some"] and not _approves(typed) and not re.match(_OF_A_CALL, typed["rest"], re.I):
        return None  # One call's rejection, and its reason.
    return (number, typed) if typed else None


def verdict_for_all(typed: re.Match[str], numbers: Collection[int]) -> Verdict | None:
    """None if the words may leave out one of the calls, which have these `numbers`."""
    if typed["some"] or (typed["both"] and len(numbers) != 2):
        return None
    rest = typed["rest"]
    verdict = read_verdict(typed["verb"] + rest)
    if verdict is None or not verdict.comment:
        return verdict
    named = re.findall(r"[#＃](\d{1,9})", rest)
    if not rest.lstrip().startswith((":", "：")):  # After a colon, a bare number is just a number.
        named += re.findall(rf"(?<!\d\.)\b(\d{{1,9}})\b{_OF_A_CALL}", rest, re.I)
    if any(int(number) in numbers for number in named):
        return None
    return verdict if _SETS_OFF.match(rest) and not _EXCEPTION.search(verdict.comment) else None


def _approves(typed: re.Match[str]) -> bool:
    return "approve" in typed["verb"].lower()


def how_to_decide_shared(number: int) -> str:
    return (
        f"For the whole card, type `#{number} approve all` or `#{number} reject all: why`. "
        f"For some of its calls, press Choose…, or type one at a time, as in `#{number} approve`."
    )
