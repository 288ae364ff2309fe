"""What free words are likely to mean. Only `is_praise` and `is_consent` let anything through."""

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
_PRAISE_ABROAD = (
    r"\b(?:gut|passt|danke|parfait|merci|bien|bon|gracias|perfe[ci]?t?t[oa]|vale|grazie|bene|obrigad[oa]|bom"
    r"|goed|prima|super|хорошо|отлично|спасибо)\b|没问题|沒問題|可以|很好|谢谢|大丈夫|問題な|そのまま|お願い|좋|괜찮"
)
_ABOUT_THE_OUTPUT = re.compile(
    r"^\s*+(?:[-–—(（]|(?:as|with|and|then|to|from|on|anyway|i|it|this|that|we|you|all|yes)\b)"
    rf"|\b(?:{_PRAISE}|looks?|sounds|seems|approved?|as[ -]is|unchanged|please|pls|whatever)\b"
    rf"|{FRIENDLY}|{_PRAISE_ABROAD}",
    re.I,
)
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
_OPENING = 200  # A remark or a refusal shows itself this early, and a long text would hold one by chance.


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


def reads_as_remark(text: str) -> bool:
    """Whether this may be said about an output, and not be meant as a new one."""
    return bool(_ABOUT_THE_OUTPUT.search(text[:_OPENING]))


def reads_as_refusal(text: str) -> bool:
    """Whether this may mean no."""
    return bool(_REFUSAL.search(unicodedata.normalize("NFKC", text[:_OPENING]).replace("_", " ")))


def goes_on_from_a_number(text: str) -> bool:
    """Whether these words need the `#4` before them, as "on the roadmap" does."""
    return bool(_GOES_ON.match(text))
