"""Finds replies that sound like an order to the run and are none. Silence would pass for success."""

import re

_NOT_NEGATED = r"(?<!n't )(?<!n’t )(?<!not )(?<!~)"
_ALARM = re.compile(rf"{_NOT_NEGATED}\b(?:stop+|stoprun|halt|abort|cancel|kill|pause)\b", re.I)
_MOST_ALARM_WORDS = 6
# With nothing after it but the agent, unlike "stop using this table".
_TARGET = r"it|this|that|everything|now|please|the (?:agent|bot|job)"
_URGED_STOP = re.compile(rf"{_NOT_NEGATED}\bstop+(?: (?:{_TARGET}))*+ ?(?:[,.!?\n]|\Z)", re.I)
_OTHERS = {
    "resume": re.compile(rf"{_NOT_NEGATED}\bresume (?:the |this )?run\b", re.I),
    "revoke": re.compile(rf"{_NOT_NEGATED}\brevoke(?: (?:the |this |all )?grants?\b|(?: it)?[.!]*+\Z)", re.I),
    "tell": re.compile(r"(?:\A#\d{1,9}|\b(?:also|and|ok)\b|[,.!]) ?tell ?:", re.I),
}


def near_miss(text: str) -> str | None:
    """The order that it sounds like."""
    is_short = len(text.split(maxsplit=_MOST_ALARM_WORDS)) <= _MOST_ALARM_WORDS
    if urges_a_stop(text) or (is_short and _ALARM.search(text)):
        return "stop"
    return next((verb for verb, pattern in _OTHERS.items() if pattern.search(text)), None)


def urges_a_stop(text: str) -> bool:
    return _URGED_STOP.search(text) is not None
