"""Reads what people type: supervisor commands, choices and verdicts. Unclear text decides nothing."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..results import CommandKind
from .emojis import FRIENDLY, SHORTCODE, with_glyphs
from .remarks import is_praise

HOW_TO_TALK = "Start with `aside:` or `//` to talk without answering."

_COURTESY = rf"(?:please|pls|thanks|thank you|thx|now)\b|{FRIENDLY}"
# What can follow an order without changing it. An ellipsis is hesitation, so it is not here.
_COURTESIES = re.compile(rf"(?:[\s,!，！、]|[.。．](?!\s*+[.。．])|{_COURTESY})*+", re.I)
_PLEASE = re.compile(r"(?:please|pls)(?:,?\s+|，\s*)", re.I)
_PLEADING = re.compile(r"\b(?:please|pls)\b|:pray:|🙏", re.I)
# What can come before or after the words that matter.
_FILLER = re.compile(rf"(?:{_COURTESY}|{SHORTCODE}|[\W_])*+", re.I)
_CONDITION = (
    r"if|iff|only|after|afterwards|once|when|whenever|unless|until|till|before|provided|providing|assuming"
    r"|pending|subject to|depending|as (?:soon|long) as|so long as|on condition|but|except|later|tomorrow"
    r"|tonight|maybe|perhaps|probably|not|no|never|don['’]?t|wait|hold|in (?:\d\w*|a (?:bit|while|few|minute"
    r"|moment|sec|second|day|week)|an hour|the (?:morning|afternoon|evening)|one|two|three|five|ten)"
    r"|at (?:\d\w*|noon|midnight)|next (?:week|month|time|sprint)|this (?:afternoon|evening)"
    r"|(?:on |next |by |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|next (?:quarter|year|release)"
    r"|upon|while|following|contingent|conditional(?:ly)?|in case|on approval|soon|shortly|eventually"
    r"|(?:today|by) (?:at|after|\d\w*|noon|tomorrow|eod)|in (?:half|some|four|six|fifteen|twenty|thirty)"
)
# The words after the conditions show that the command is being talked about: "continue or stop".
_OPENS_UNSURE = re.compile(
    rf"(?:(?:just|right|and)\s+)?(?:{_CONDITION}|or|is|was|would|should|does|doesn['’]?t)(?![^\W_])", re.I
)
# Punctuation, also as East Asian keyboards type it, or an emoji.
_WORD_END = r"(?![^\s:.,!：。．，、！\u2600-\u27bf\U0001f300-\U0001faff])"
_KEYWORD = re.compile(rf"((?a:continue|retry|store|stop))(?:{_WORD_END}|(?=[?？]))", re.I)
_VERDICT = re.compile(
    r"(?:(?P<yes>(?:yes,? )?(?:i )?approved?|yes|yep|y)|(?P<reject>(?:no,? )?(?:i )?reject(?:ed)?"
    rf"|deny|denied)|nope|no|n){_WORD_END}",
    re.I,
)
# The colon that opens an emoji is not this one: "approve:no_entry:" is no approval with a comment.
_COLON = re.compile(rf"(?:(?!{SHORTCODE}(?!\w))|[ \t]++(?!{SHORTCODE})):|[ \t\u3000]*+：")
_STYLED = re.compile(r"(```|`|\*\*|\*|_)(.+?)\1(?!\w)", re.S)
_CALL = re.compile(r"([^()（）\n]{1,300}+)[(（](.*)[)）][.。]?", re.S)
_CARD_NUMBER = re.compile(r"\s*+[#＃]([0-9０-９]{1,9})(?:[:,.]?(?:\s++|\Z)|:|[：，、。]\s*+)")
_POSITION = re.compile(r"([0-9０-９]{1,3})[.)。．）]?")
_TALK = re.compile(r"\s*+(?://|／／|[*_`]*+aside[*_`]*+ ?[:：])", re.I)
_WIDE_WORD = re.compile(r"\A[Ａ-Ｚａ-ｚ]++")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


@dataclass(frozen=True)
class Command:
    """A supervisor command. `arguments` is the raw text inside a call's brackets."""

    kind: CommandKind
    text: str | None = None
    lacks_colon: bool = False  # Then `text` may be a remark, and no new output.
    reason: str = ""
    agent: str = ""
    feedback: str = ""
    key: str = ""
    tool: str = ""
    arguments: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Verdict:
    approved: bool
    comment: str | None = None


def is_talk(text: str) -> bool:
    return bool(_TALK.match(text))


def split_card_number(text: str) -> tuple[int | None, str]:
    """`#2 yes` is `(2, "yes")`."""
    match = _CARD_NUMBER.match(text)
    return (int(match[1]), text[match.end() :]) if match else (None, text)


def match_name(name: str, names: Iterable[str]) -> str | None:
    """The exact name, or else the only one that matches when case is ignored."""
    known = list(names)
    return name if name in known else _only_match(name, known, str.casefold)


def read_choice(text: str, choices: Collection[str]) -> str | None:
    """The choice that was typed. Never one by position: among "5", "2" and "1", "1" means "1"."""
    bare = unstyled(text)
    for typed in (text, text.strip(), bare):
        if typed in choices:
            return typed
    for typed in (text, bare):
        if choice := _only_match(typed, choices, _folded):
            return choice
    folded = _folded(bare)
    begun = [
        choice
        for choice in choices
        if (stem := _folded(choice).rstrip(".!")) and folded.startswith(stem) and _ends_at(folded, len(stem))
    ]
    return begun[0] if len(begun) == 1 else None


def read_position(text: str, choices: Sequence[str]) -> str | None:
    """The choice whose number was typed, for where the choices are shown with numbers."""
    typed = _POSITION.fullmatch(unstyled(text))
    return choices[int(typed[1]) - 1] if typed and 1 <= int(typed[1]) <= len(choices) else None


def read_verdict(text: str) -> Verdict | None:
    """Approve or reject, with any comment. A question, a condition or a quotation is neither.

    The agent would run the call whatever the comment says, so an approval's can only be plain praise.
    """
    verdict = read_verdict_with_any_note(text)
    return None if verdict and verdict.approved and not is_praise(verdict.comment or "") else verdict


def read_verdict_with_any_note(text: str) -> Verdict | None:
    """For where the writer can be asked whether a note sets a condition."""
    text = unstyled(text)
    word = _VERDICT.match(text)
    if not word:
        return None
    approved, rest = bool(word["yes"]), text[word.end() :]
    # "Yes please" is an answer, but "approve please" may be asking a colleague to.
    pleads = word[0].lower() == "approve" and _PLEADING.search(rest)
    if _COURTESIES.fullmatch(rest):
        return None if pleads else Verdict(approved)
    if (comment := _after_colon(rest)) is not None:
        # "approve:" may have been sent before its condition was typed.
        return Verdict(approved, comment or None) if comment or not approved else None
    comment = rest.lstrip(" \t\n,.!-–—，。！、\u3000")
    if word["reject"]:
        return None if _is_unsure(comment) else Verdict(False, comment)
    if "approve" in word[0].lower() and not pleads and (is_praise(rest) or not _is_unsure(comment)):
        # What hesitates keeps its dots, so that it does not pass for praise.
        return Verdict(True, comment if is_praise(rest) or not is_praise(comment) else rest.strip())
    return None


def read_command(text: str, tools: Collection[str]) -> Command:
    if not text.strip():
        return Command("empty")
    text = _without_please(unstyled(text))
    call = _CALL.fullmatch(text)
    # A space before the bracket makes it prose: "deploy (once Bob agrees)".
    if call and (tool := match_name(call[1], tools)):
        return Command("tool", tool=tool, arguments=call[2].strip())
    if keyword := _KEYWORD.match(text):
        return _READERS[keyword[1].lower()](text[keyword.end() :])
    if call and call[1].isidentifier():
        return Command("unknown", hint=f"There is no tool named `{call[1]}`.")
    if tool := match_name(call[1].strip() if call else text, tools):
        return Command("unknown", hint=f"To call it, put brackets straight after its name: `{tool}(…)`.")
    return Command("unknown")


def help_text(agents: Collection[str], tools: Mapping[str, str], has_store: bool) -> str:
    """What can be typed at a supervisor's prompt."""
    lines = ["`continue` accepts the output, and `continue: <text>` replaces it with your own."]
    if agents:
        lines.append(f"`retry <agent>: <feedback>` runs an agent again. Agents: {', '.join(agents)}.")
    if has_store:
        lines.append("`store <key>` shows a stored value.")
    if tools:
        lines.append("Tools: " + ", ".join(f"`{name}{shape or '()'}`" for name, shape in tools.items()) + ".")
    lines.append("`stop` or `stop: <reason>` ends the run with no output.")
    return "\n".join(lines)


def _read_continue(rest: str) -> Command:
    if _COURTESIES.fullmatch(rest):
        return Command("continue")
    if (text := _after_colon(rest)) is not None:
        return Command("continue", text=text or None)
    if not rest[0].isspace() or _is_unsure(rest):
        return Command(
            "unknown",
            hint="That is not a clear order, so nothing was done. Type `continue` to accept the output, "
            "or `continue: <text>` to replace it with exactly that text.",
        )
    return Command("continue", text=rest.strip(), lacks_colon=True)


def _read_stop(rest: str) -> Command:
    if _COURTESIES.fullmatch(rest):
        return Command("stop")
    if (reason := _after_colon(rest)) is not None:
        return Command("stop", reason=reason)
    return Command("unknown", hint="To end the run, type `stop` or `stop: <reason>`.")


def _read_retry(rest: str) -> Command:
    agent, *feedback = re.split(r"[:：\n]", rest.strip(), maxsplit=1)
    agent = unstyled(agent).rstrip(".!。！")
    if not rest[:1].isspace() or not agent or agent.endswith(("?", "？")):
        return Command("unknown", hint="Name the agent: `retry <agent>: <feedback>`.")
    return Command("retry", agent=agent, feedback="".join(feedback).strip())


def _read_store(rest: str) -> Command:
    key = _after_colon(rest) or (rest.strip() if rest[:1].isspace() else "")
    # Underscores are not taken for italics here, as `_draft_` is a likely key.
    if len(key) > 2 and key[0] + key[-1] in ("``", "**", '""', "''", "“”", "‘’"):
        key = key[1:-1]
    return Command("store", key=key) if key else Command("unknown", hint="Name the key: `store <key>`.")


_READERS = {"continue": _read_continue, "stop": _read_stop, "retry": _read_retry, "store": _read_store}


def unstyled(text: str) -> str:
    """Take code, bold and italic marks off the opening words. Strike-through stays, as it takes them back."""
    text = text.strip()
    for _ in range(3):
        if styled := _STYLED.match(text):
            text = (styled[2] + text[styled.end() :]).strip()
    return _WIDE_WORD.sub(lambda word: word[0].translate(_NARROW), text)  # As an East Asian keyboard types.


def _without_please(text: str) -> str:
    return text[please.end() :] if (please := _PLEASE.match(text)) else text


def _after_colon(rest: str) -> str | None:
    return rest[colon.end() :].strip() if (colon := _COLON.match(rest)) else None


def _ends_at(text: str, position: int) -> bool:
    """Whether only courtesies follow. "know" is not "k" and then "now"."""
    return not text[position : position + 1].isalnum() and bool(_COURTESIES.fullmatch(text, position))


def _says_something(text: str) -> bool:
    return any(character.isalnum() for character in re.sub(SHORTCODE, "", text))


def _is_unsure(text: str) -> bool:
    opening = _FILLER.match(text)
    last_question_mark = max(text.rfind("?"), text.rfind("？"))
    return (
        bool(_OPENS_UNSURE.match(text, opening.end() if opening else 0))
        or (last_question_mark >= 0 and bool(_FILLER.fullmatch(text, last_question_mark)))
        or not _says_something(text)
    )


def _folded(text: str) -> str:
    text = with_glyphs(text).replace("\ufe0f", "")  # The selector only asks for an emoji's colours.
    return " ".join(
        unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES | _NARROW).casefold().split()
    )


def _only_match(text: str, candidates: Iterable[str], fold: Callable[[str], str]) -> str | None:
    wanted = fold(text)
    matches = {candidate for candidate in candidates if fold(candidate) == wanted}
    return matches.pop() if len(matches) == 1 else None
