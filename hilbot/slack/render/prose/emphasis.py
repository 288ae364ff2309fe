"""Which of Markdown's inline marks are styling. Any other stays in the text, as it may carry meaning.

CommonMark takes the stars out of `2*3*4` and of `logs/*.tmp and cache/*.bak`, and leaves them in
`**「重要」**です`. So these rules replace its own, and list the places where a mark is known to be styling.
"""

import re

from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

_CJK = (
    "\u0e00-\u0e7f\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff00-\uff09\uff0c\uff1a\uff1b\uff1f\uff66-\uff9f"
)
_SYMBOLS = "\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"  # Arrows, ticks and emoji.
_RUN = re.compile(r"\*+|_+|~+")
_BEFORE_OPENING = re.compile(rf"(?:\A|[\s“‘«—–¿¡{_CJK}{_SYMBOLS}]|(?:\A|\s)[(\[])[*_~]*\Z")
_AFTER_OPENING = re.compile(rf"[*_~]*(?:[^\W_]|[`\[(\"'“‘«¿¡$€£¥#@{_CJK}{_SYMBOLS}]|[+-][\d$€£])")
_BEFORE_CLOSING = re.compile(rf"(?:[^\W_]|[`\])\"'”’».,:;!?%€…{_CJK}{_SYMBOLS}])[*_~]*\Z")
_AFTER_CLOSING = re.compile(rf"[*_~]*(?:\Z|[\s”’»—–…{_CJK}{_SYMBOLS}]|[.,:;!?)\]]+[\"']?(?:\Z|\s)|'s\b)")
_AROUND = 8  # Characters that are looked at.

_WORD = r"(?:[^\W_]|[-'’,!?:;%$€£()“”\"])+"
_PROSE = re.compile(rf"{_WORD}|[A-Z][a-z]+\.|{_WORD}\.?\s(?:.*\s)?{_WORD}\.?", re.DOTALL)
_LEADS_TO_A_PATTERN = re.compile(
    r"(?:(?<!\S)--?[a-z-]+|\b(?:ls|rm|cp|mv|cat|grep|globs?|patterns?|match|matches|matching|named):?) \Z",
    re.IGNORECASE,
)
_STRESSED = re.compile(
    r"(?:not|no|never|none|all|any|every|only|both|always|must|cannot|can|will|do|does|did|is|are|was|very|so"
    r"|really|now|before|after|without|this|that|these|your?|please|\w+n['’]t|permanently|immediately)\b(?!-)",
    re.IGNORECASE,
)
_BESIDE_CJK = re.compile(f"[{_CJK}]")


def read_marks(state: StateInline, silent: bool) -> bool:
    """An inline rule for a run of `*`, `_` or `~`. The parser pairs those that may open and close."""
    if silent or not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    before = state.src[max(0, run.start() - _AROUND) : run.start()]
    after = state.src[run.end() : min(run.end() + _AROUND, state.posMax)]
    opens = bool(_BEFORE_OPENING.search(before) and _AFTER_OPENING.match(after))
    closes = bool(_BEFORE_CLOSING.search(before) and _AFTER_CLOSING.match(after))
    marks, state.pos = run[0], run.end()
    if len(marks) > 3 or not (opens or closes) or (marks[0] == "~" and len(marks) != 2):
        state.pending += marks
        return True
    is_strike = marks == "~~"
    for mark in [marks] if is_strike else marks:
        state.push("text", "", 0).content = mark
        length = 0 if is_strike else len(marks)
        state.delimiters.append(Delimiter(ord(mark[0]), length, len(state.tokens) - 1, -1, opens, closes))
    return True


def read_backslash(state: StateInline, silent: bool) -> bool:
    """An inline rule. A backslash stops the next mark from styling, and is itself kept."""
    if state.src[state.pos] != "\\":
        return False
    pair = state.src[state.pos : min(state.pos + 2, state.posMax)]
    taken = pair if pair[1:] in ("*", "_", "~", "[", "`", "\\") else "\\"
    state.pending += "" if silent else taken
    state.pos += len(taken)
    return True


def is_styling(mark: str, inside: str, before: str, after: str) -> bool:
    """Whether a pair of marks is emphasis, and not part of `__init__`, `-name *test*` or `2 *3* 4`."""
    if before.endswith(mark[0]) or after.startswith(mark[0]):
        return False
    if mark == "__":
        return " " in inside and "_" not in inside
    if mark in ("**", "~~"):
        return mark[0] not in inside
    is_prose = _PROSE.fullmatch(inside) or (_BESIDE_CJK.search(inside) and not re.search(r"[/\\.]", inside))
    has_letter = any(character.isalpha() for character in inside)
    return bool(is_prose and has_letter and mark not in inside) and not _LEADS_TO_A_PATTERN.search(
        before[-40:]
    )


def may_carry_meaning(mark: str, inside: str, before: str, after: str) -> bool:
    """`*backup*`, `_id to id_` and `长*宽*高` cannot be told from emphasis, so they get style and marks."""
    if mark not in ("*", "_"):
        return False
    if before[-1:].isalnum() and after[:1].isalnum():
        return True
    is_phrase = " " in inside and (mark == "*" or inside[0].isupper())
    return not is_phrase and not _STRESSED.match(inside)
