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
    r"\b(?:exc?ept|excluding|other than|apart from|besides)\b|^(?:but|keep|leave)\b", re.I
)


def split_for_all(text: str) -> tuple[int | None, re.Match[str]] | None:
    """Any card number, and the rest. None unless a verb is followed by "all" or by some of the calls."""
    number, rest = split_card_number(unstyled(text))
    typed = _FOR_ALL.fullmatch(unstyled(rest))
    return (number, typed) if typed else None


def verdict_for_all(typed: re.Match[str], numbers: Collection[int]) -> Verdict | None:
    """None if the words may leave out one of the calls, which have these `numbers`."""
    if typed["some"] or (typed["both"] and len(numbers) != 2):
        return None
    rest = typed["rest"]
    verdict = read_verdict(typed["verb"] + rest)
    if verdict is None or not verdict.comment:
        return verdict
    # After a colon comes a reason, in which a bare number is just a number.
    named = r"[#＃](\d{1,9})" if rest.lstrip().startswith((":", "：")) else r"\b(\d{1,9})\b"
    names_a_call = any(int(number) in numbers for number in re.findall(named, rest))
    return (
        verdict
        if _SETS_OFF.match(rest) and not (names_a_call or _EXCEPTION.search(verdict.comment))
        else None
    )


def how_to_decide_shared(number: int) -> str:
    return (
        f"For the whole card, type `#{number} approve all` or `#{number} reject all: why`. "
        f"For some of its calls, press Choose…, or type one at a time, as in `#{number} approve`."
    )
