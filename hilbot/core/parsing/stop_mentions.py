"""Finds `stop run` after other words, and tells an order from talk of one."""

import re

_MENTION = re.compile(r"(?<![^\W_])stop[ \t]++(?:the |this )?run(?![^\W_])[`*_]*+", re.I)
_NEAR = 80  # How far back the words that lead up to it are read.
_TAKEN_BACK = re.compile(
    r"(?:\b(?:don['’]?t|do not|never|not to|no need to)(?: ever| just)?[\s`*_]+|~)\Z", re.I
)
_ADDRESS = re.compile(r"(?:\s*+(?:#\d{1,9}|@(?:here|channel|everyone))\b[:,.]?)*+\s*+", re.I)
# A list's "2." and "-" begin no clause.
_CLAUSE_START = re.compile(
    r"(?:\A|[\n,;!?–—]|(?<!\d)\.|\S[ \t]++-)(?:[\s*_`]|(?:please|pls|just|so|ok|no|wait)\b)*+\Z", re.I
)
_SENTENCE_END = re.compile(r"(?:[!?]|(?<!\.)\.)\s")
_HEDGE = re.compile(
    r"\b(?:if|when|whenever|once|unless|until|after|before|in case|otherwise|else|then|first|or|maybe|perhaps"
    r"|later|tomorrow)\b|\b(?:type|typed|reply|say|says|said|not|never|ever|don['’]?t)\W*+\Z|\Acontinue\b",
    re.I,
)


def last_mention(text: str) -> re.Match[str] | None:
    """Unless it is negated or struck through."""
    last = max(_MENTION.finditer(text), key=re.Match.start, default=None)
    if last is None or _TAKEN_BACK.search(text, max(last.start() - _NEAR, 0), last.start()):
        return None
    return last


def address_length(text: str) -> int:
    """Of a leading `#1` or `@here`."""
    return len(text) - len(_ADDRESS.sub("", text, count=1))


def is_an_order(before: str) -> bool:
    """Whether, after these words, `stop run` opens a clause of a sentence that sets no condition."""
    if "```" in before or not _CLAUSE_START.search(before, max(len(before) - _NEAR, 0)):
        return False
    return not _HEDGE.search(_SENTENCE_END.split(before)[-1])
