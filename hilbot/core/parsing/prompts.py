"""Whether a prompt is known to ask for a value. Any other may be asking for a yes or a no."""

import re

_THING = (
    r"(?:name|address|e-?mail|number|id|url|path|title|date|time|age|size|colou?r|amount|city|country|region"
    r"|language|details|description|feedback|comments|reason|file|folder|host|branch|version|account|topic)"
)
_WHOSE = r"(?:your|the|an?|its|their)"
_ASKS_FOR_A_VALUE = re.compile(
    r"(?:(?:to|in|on|at|for|from|by|with) )?"
    rf"(?:(?:what|which|whose)(?:(?: is| are|['’]s) {_WHOSE})? (?:\w++ )?{_THING}s?\b"
    r"|(?:who|where|why) (?:is|are|was|were|do|does|did)\b|how (?:many|much|long|old)\b)"
    rf"|(?:please )?(?:enter|provide|describe|specify|tell me) {_WHOSE} \w"
    rf"|(?:your )?(?:(?:first|last|full|user|phone|order|e-?mail) )?{_THING}\s*+(?:[?:]|\Z)",
    re.I,
)
_ASKS_FOR_CONSENT = re.compile(
    r"\b(?:approv|confirm|proceed|continu|permi|allow|accept|agree|deci|verdict)"
    r"|\b(?:yes|y/n|ok|okay|go ahead|think|say|about|if|whether|not|so|then|or|but|anyway)\b",
    re.I,
)
# Anything after one clause, but for an example in brackets, may be the real question: "Name: db. Delete it?".
_ONE_CLAUSE = re.compile(
    r"(?:[\w '’\"`/@]|[-.](?=\w))++[?:.]?\s*+(?:\((?:an?|e\.g\.|such as|optional)(?!\w)[^()?]*+\)\s*+)?"
)


def asks_for_a_value(prompt: str) -> bool:
    """As "Which region?" and "Name?" do, and "Deploy?" and "What do you think?" do not."""
    prompt = prompt.strip(" \n*_#")
    is_open = _ASKS_FOR_A_VALUE.match(prompt) and _ONE_CLAUSE.fullmatch(prompt)
    return bool(is_open) and not _ASKS_FOR_CONSENT.search(prompt)
