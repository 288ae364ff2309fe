"""Whether a prompt is known to ask for a value. Any other may be asking for a yes or a no."""

import re

_THING = (
    r"name|address|e-?mail|number|id|url|path|title|date|time|age|size|colou?r|amount|city|country|region"
    r"|language|details|description|feedback|comments|reason"
)
_ASKS_FOR_A_VALUE = re.compile(
    r"(?:(?:to|in|on|at|for|from|by|with) )?"
    r"(?:what|which|who|whom|whose|where|why (?:is|are|was|were|do|does|did)|how (?:many|much|long|old))\b"
    r"|(?:please )?(?:enter|provide|describe|specify|tell me)\b"
    rf"|(?:your )?(?:(?:first|last|full|user|phone|order|e-?mail) )?(?:{_THING})\s*+(?:[?:]|\Z)",
    re.I,
)
_ASKS_FOR_CONSENT = re.compile(
    r"\b(?:approv|confirm|proceed|continu|permi|allow|accept|agree|deci|verdict)"
    r"|\b(?:yes|y/n|ok|okay|go ahead|think|say|about|if|whether|not)\b",
    re.I,
)
# More than a remark in brackets may be the real question, as in "Name: prod-db. Delete it?".
_ONE_SENTENCE = re.compile(r"(?:[^?:.!,;\n—–]|\.(?=\w))++[?:.]?\s*+(?:\([^()?]*+\)\s*+)?")


def asks_for_a_value(prompt: str) -> bool:
    """As "Which region?" and "Name?" do, and "Deploy?" and "What do you think?" do not."""
    prompt = prompt.strip(" \n*_#")
    is_open = _ASKS_FOR_A_VALUE.match(prompt) and _ONE_SENTENCE.fullmatch(prompt)
    return bool(is_open) and not _ASKS_FOR_CONSENT.search(prompt)
