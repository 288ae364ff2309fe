"""Reads what people type: supervisor commands, choices and verdicts. Unclear text decides nothing."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from .api import CommandKind

_EMOJI = r":[a-z0-9_+-]{1,60}+:"
_FRIENDLY_EMOJI = (
    r":(?:\+1|thumbsup|white_check_mark|heavy_check_mark|ok_hand|pray|rocket|tada|shipit|slightly_smiling_face"
    r"|smile|skin-tone-\d):|[👍✅✔👌🙏🚀🎉🙂\ufe0f\U0001f3fb-\U0001f3ff]"
)
_COURTESY = rf"(?:please|pls|thanks|thank you|thx|now)\b|{_FRIENDLY_EMOJI}"
# What can follow an order without changing it. An ellipsis is hesitation, so it is not here.
_COURTESIES = re.compile(rf"(?:[\s,!]|\.(?!\.)|{_COURTESY})*+", re.I)
_PLEASE = re.compile(r"(?:please|pls),?\s+", re.I)
_CONDITION = (
    r"if|iff|only|after|afterwards|once|when|whenever|unless|until|till|before|provided|providing|assuming"
    r"|pending|subject to|depending|as (?:soon|long) as|so long as|on condition|but|except|later|tomorrow"
    r"|tonight|maybe|perhaps|probably|not|no|never|don['’]?t|wait|hold|in (?:\d\w*|a (?:bit|while|few|minute"
    r"|moment|sec|second|day|week)|an hour|the (?:morning|afternoon|evening)|one|two|three|five|ten)"
    r"|at (?:\d\w*|noon|midnight)|next (?:week|month|time|sprint)|this (?:afternoon|evening)"
    r"|(?:on |next )?(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)
_HAS_CONDITION = re.compile(rf"\b(?:{_CONDITION})\b", re.I)
# The words after the conditions show that the command is being talked about: "continue or stop".
_OPENS_UNSURE = re.compile(
    rf"(?:(?:just|right|and)\s+|[(*_]+)?(?:{_CONDITION}|or|is|was|would|should|does|doesn['’]?t)\b", re.I
)
_KEYWORD = re.compile(r"((?a:continue|retry|store|stop))(?![^\s:.,!?])", re.I)
_VERDICT = re.compile(
    r"(?:(?P<yes>(?:yes,? )?(?:i )?approved?|yes|yep|y)|(?P<reject>(?:no,? )?(?:i )?reject(?:ed)?"
    r"|deny|denied)|nope|no|n)(?![^\s:.,!])",
    re.I,
)
_COLON = re.compile(rf":|[ \t]++(?!{_EMOJI}):")
_STYLED = re.compile(r"(```|`|\*\*|\*|_)(.+?)\1(?!\w)", re.S)
_CALL = re.compile(r"([^()\n]{1,300}+)\((.*)\)\.?", re.S)
_CARD_NUMBER = re.compile(r"\s*+#([0-9]{1,9})(?:[:,.]?(?:\s++|\Z)|:)")
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


@dataclass(frozen=True)
class Command:
    """A supervisor command. `arguments` is the raw text inside a call's brackets."""

    kind: CommandKind
    text: str | None = None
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
    return text.lstrip().startswith("//")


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
    bare = _unstyled(text)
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


def read_verdict(text: str) -> Verdict | None:
    """Approve or reject, with any comment. A question, a condition or a quotation is neither."""
    text = _without_please(_unstyled(text))
    word = _VERDICT.match(text)
    if not word:
        return None
    approved, rest = bool(word["yes"]), text[word.end() :]
    if _COURTESIES.fullmatch(rest):
        return Verdict(approved)
    if (comment := _after_colon(rest)) is not None:
        # The agent would run the call whatever the comment says, so a yes must have no strings attached.
        if approved and (_HAS_CONDITION.search(comment) or "?" in comment or not _says_something(comment)):
            return None
        return Verdict(approved, comment or None)
    comment = rest.lstrip(" \t\n,.!-–—")
    if word["reject"] and not _is_unsure(comment):
        return Verdict(False, comment)
    return None


def read_command(text: str, tools: Collection[str]) -> Command:
    if not text.strip():
        return Command("empty")
    text = _without_please(_unstyled(text))
    call = _CALL.fullmatch(text)
    if call and (tool := match_name(call[1].strip(), tools)):
        return Command("tool", tool=tool, arguments=call[2].strip())
    if keyword := _KEYWORD.match(text):
        return _READERS[keyword[1].lower()](text[keyword.end() :])
    if call and call[1].isidentifier():
        return Command("unknown", hint=f"There is no tool named `{call[1]}`.")
    if tool := match_name(text, tools):
        return Command("unknown", hint=f"To call it, add brackets: `{tool}(…)`.")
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
    return Command("continue", text=rest.strip())


def _read_stop(rest: str) -> Command:
    if _COURTESIES.fullmatch(rest):
        return Command("stop")
    if (reason := _after_colon(rest)) is not None:
        return Command("stop", reason=reason)
    return Command("unknown", hint="To end the run, type `stop` or `stop: <reason>`.")


def _read_retry(rest: str) -> Command:
    agent, *feedback = re.split(r"[:\n]", rest.strip(), maxsplit=1)
    agent = _unstyled(agent).rstrip(".!")
    if not rest[:1].isspace() or not agent or agent.endswith("?"):
        return Command("unknown", hint="Name the agent: `retry <agent>: <feedback>`.")
    return Command("retry", agent=agent, feedback="".join(feedback).strip())


def _read_store(rest: str) -> Command:
    key = _after_colon(rest) or (rest.strip() if rest[:1].isspace() else "")
    # Underscores are not taken for italics here, as `_draft_` is a likely key.
    if len(key) > 2 and key[0] + key[-1] in ("``", "**", '""', "''", "“”", "‘’"):
        key = key[1:-1]
    return Command("store", key=key) if key else Command("unknown", hint="Name the key: `store <key>`.")


_READERS = {"continue": _read_continue, "stop": _read_stop, "retry": _read_retry, "store": _read_store}


def _unstyled(text: str) -> str:
    """Take code, bold and italic marks off the opening words. Strike-through stays, as it takes them back."""
    text = text.strip()
    for _ in range(3):
        if styled := _STYLED.match(text):
            text = (styled[2] + text[styled.end() :]).strip()
    return text


def _without_please(text: str) -> str:
    return text[please.end() :] if (please := _PLEASE.match(text)) else text


def _after_colon(rest: str) -> str | None:
    return rest[colon.end() :].strip() if (colon := _COLON.match(rest)) else None


def _ends_at(text: str, position: int) -> bool:
    """Whether only courtesies follow. "know" is not "k" and then "now"."""
    return not text[position : position + 1].isalnum() and bool(_COURTESIES.fullmatch(text, position))


def _says_something(text: str) -> bool:
    return any(character.isalnum() for character in re.sub(_EMOJI, "", text))


def _is_unsure(text: str) -> bool:
    opening = _COURTESIES.match(text)
    ending = re.sub(_EMOJI, "", text[-200:]).rstrip(" \t\n!.)*_`🤔")
    return (
        bool(_OPENS_UNSURE.match(text, opening.end() if opening else 0))
        or ending.endswith(("?", "？"))
        or not _says_something(text)
    )


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES).casefold().split())


def _only_match(text: str, candidates: Iterable[str], fold: Callable[[str], str]) -> str | None:
    wanted = fold(text)
    matches = {candidate for candidate in candidates if fold(candidate) == wanted}
    return matches.pop() if len(matches) == 1 else None
