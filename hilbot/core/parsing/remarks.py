"""What free words are likely to mean. Only the functions named `is_…` let anything through."""

import re
import unicodedata

from .emojis import FRIENDLY

_PRAISE = (
    r"lgtm|sgtm|(?:(?:this|that|it|all|everything) )?(?:looks?|sounds|seems) "
    r"(?:good|great|fine|ok|right|correct)(?: to me)?|all good|(?:good|great|nice) (?:work|job)|well done"
    r"|no (?:concerns?|objections?|issues)"
    r"|good to go|go ahead|ship it|fine by me|good|great|nice|perfect|fine|okay|ok|thanks|thank you|thx"
)
# An ellipsis is hesitation, so it is not among the separators.
_ONLY_PRAISE = re.compile(rf"(?:(?:{_PRAISE})\b|{FRIENDLY}|[\s,!，！、–—-]|[.。](?!\s*+[.。]))*+", re.I)
_YES = re.compile(
    r"yeah|sure|true|ok|okay|lgtm|do it|go ahead|ship it|proceed|confirm(?:ed)?|looks good(?: to me)?"
    r"|ja|oui|s[ií]|sim|да|はい|是的?|好的?|네|[👍✅]"
)
_ORDERED = re.compile(r"\W*+(send|deploy|publish|run|merge|ship|post|apply|pay|delete)\b", re.I)
_NUMBER = re.compile(r"[-+]?\d[\d.,]*+")
# A letter's opening, a block of code, or JSON.
_DOCUMENT = re.compile(r'Dear [^\W\d]++(?:\.? [A-Z]\w*+){0,3},\n|```.*```\Z|\[?\s*+\{\s*+".*[}\]]\Z', re.S)
_REFUSAL = re.compile(
    r"\b(?:no+|nope|nah|nay|n|not|never|none|null|false|negative|dont|cannot|reject\w*|den(?:y|ied)|declin\w+"
    r"|refus\w+|disapprov\w+|disagree|veto\w*|cancel\w*|abort|stop|halt|skip|wait|hold|wrong|later|off"
    r"|non|nein|nicht|nee|nej|nie|não|nao|нет|ні)\b|n['’]t\b|^\W*(?:0|-1)\W*$"
    r"|[👎❌✖❎🚫⛔🛑🙅不否]|:(?:-1|x|thumbsdown):|いいえ|拒|だめ|ダメ|아니",
    re.I,
)
_GOES_ON = re.compile(
    r"(?:on|in|of|from|at|for|and|or|but|is|was|has|had|seems|looks|needs|should|would|because)\b|\Z", re.I
)
_OPENING = 200  # A refusal shows itself this early, and a long text would hold one by chance.


def is_praise(note: str) -> bool:
    """Whether a note is known to set no condition. Any other might, in any language."""
    # A dash with nothing after it is a message that was sent too soon.
    return bool(_ONLY_PRAISE.fullmatch(note)) and not note.rstrip().endswith(("-", "–", "—"))


def is_consent(text: str, prompt: str) -> bool:
    """Whether this is known to mean yes: a plain word for it, or "Send" to the prompt "Send it?"."""
    word = text.strip().rstrip("!！").casefold()
    ordered = _ORDERED.match(prompt)
    is_echo = bool(ordered and word.removesuffix(" it") == ordered[1].lower())
    return is_echo or bool(_YES.fullmatch(word))


def is_replacement(text: str, output: str) -> bool:
    """Whether this is known to be a new output. Any other text may be a remark on the old one."""
    is_new_number = _NUMBER.fullmatch(output.strip()) and _NUMBER.fullmatch(text) and text != "+1"
    return len(text) >= len(output) and bool(is_new_number or _DOCUMENT.match(text))


def reads_as_refusal(text: str) -> bool:
    """Whether this may mean no."""
    return bool(_REFUSAL.search(unicodedata.normalize("NFKC", text[:_OPENING]).replace("_", " ")))


def goes_on_from_a_number(text: str) -> bool:
    """Whether these words need the `#4` before them, as "on the roadmap" does."""
    return bool(_GOES_ON.match(text))
