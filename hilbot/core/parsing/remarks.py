"""What free words are likely to mean. Only `is_praise` lets anything through: the rest lead to a question."""

import re

from .emojis import FRIENDLY

_PRAISE = (
    r"lgtm|sgtm|(?:(?:this|that|it|all|everything) )?(?:looks?|sounds|seems) "
    r"(?:good|great|fine|ok|right|correct)(?: to me)?|all good|(?:good|great|nice) (?:work|job)|well done"
    r"|no (?:concerns?|objections?|issues)"
    r"|good to go|go ahead|ship it|fine by me|good|great|nice|perfect|fine|okay|ok|thanks|thank you|thx"
)
# An ellipsis is hesitation, so it is not among the separators.
_ONLY_PRAISE = re.compile(rf"(?:(?:{_PRAISE})\b|{FRIENDLY}|[\s,!，！、–—-]|[.。](?!\s*+[.。]))*+", re.I)
_ABOUT_THE_OUTPUT = re.compile(
    r"^\s*+(?:[-–—(（]|(?:as|with|and|then|to|from|on|anyway|i|it|this|that|we|you|all|yes)\b)"
    rf"|\b(?:{_PRAISE}|looks?|sounds|seems|approved?|as[ -]is|unchanged|please|pls)\b|{FRIENDLY}",
    re.I,
)
_REFUSAL = re.compile(
    r"\b(?:no+|nope|nah|nay|n|not|never|none|null|false|negative|dont|cannot|reject\w*|den(?:y|ied)|declin\w+"
    r"|refus\w+|disapprov\w+|disagree|veto\w*|cancel\w*|abort|stop|halt|skip|wait|hold|wrong"
    r"|non|nein|nicht|nee|nej|nie|não|nao|нет|ні)\b|n['’]t\b|^\W*(?:0|-1)\W*$"
    r"|[👎❌✖❎🚫⛔🛑🙅不否]|:(?:-1|x|thumbsdown):|いいえ|拒|だめ|ダメ|아니",
    re.I,
)
_GOES_ON = re.compile(
    r"(?:on|in|of|from|at|for|and|or|but|is|was|has|had|seems|looks|needs|should|would|because)\b|\Z", re.I
)
_OPENING = 200  # A remark or a refusal shows itself this early, and a long text would hold one by chance.


def is_praise(note: str) -> bool:
    """Whether a note is known to set no condition. Any other might, in any language."""
    # A dash with nothing after it is a message that was sent too soon.
    return bool(_ONLY_PRAISE.fullmatch(note)) and not note.rstrip().endswith(("-", "–", "—"))


def reads_as_remark(text: str) -> bool:
    """Whether this may be said about an output, and not be meant as a new one."""
    return bool(_ABOUT_THE_OUTPUT.search(text[:_OPENING]))


def reads_as_refusal(text: str) -> bool:
    """Whether this may mean no."""
    return bool(_REFUSAL.search(text[:_OPENING].replace("_", " ")))


def goes_on_from_a_number(text: str) -> bool:
    """Whether these words need the `#4` before them, as "on the roadmap" does."""
    return bool(_GOES_ON.match(text))
