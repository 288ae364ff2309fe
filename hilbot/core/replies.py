"""What people type. A reply is `[#n] verb [all] [: text]`, and one that is only near that decides nothing."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

from .results import CommandKind

HOW_TO_TALK = "Start with `aside:` or `//` to talk without answering."

RunVerb = Literal["stop", "resume", "revoke", "tell"]
Verb = Literal["approve", "reject", "continue", "retry", "store"] | RunVerb

_SHORTCODE = r":[a-z0-9_+-]{1,60}+:"  # How Slack carries an emoji.
_FRIENDLY = (
    r":(?:\+1|thumbsup|white_check_mark|heavy_check_mark|ok_hand|rocket|tada|shipit|slightly_smiling_face"
    r"|smile|skin-tone-\d):|[👍✅✔👌🚀🎉🙂😄\ufe0f\U0001f3fb-\U0001f3ff]"
)
# An ellipsis is hesitation, so it is not here.
_PUNCTUATION = r"[\s,!、]|[.。](?!\s*+[.。])"
_COURTESIES = re.compile(
    rf"(?:{_PUNCTUATION}|{_FRIENDLY}|:pray:|🙏|(?:please|pls|thanks|thank you|thx|now)\b)*+", re.I
)
_PRAISE = re.compile(
    rf"(?:{_PUNCTUATION}|{_FRIENDLY}|[–—-](?=\s*+\w)|(?:lgtm|looks (?:good|great|fine)(?: to me)?|all good"
    r"|no concerns|go ahead|ship it|good|great|nice|perfect|fine|okay|ok|thanks|thank you|thx)\b)*+",
    re.I,
)

_RUN, _GRANTS = r" ++(?:the |this )?run", r" ++(?:the |this |all )?grants?"
_VERBS = (
    r"(?P<approve>approved?|yes(?:,? please)?|yep|y)|(?P<reject>reject(?:ed)?|deny|denied|nope|no|n)"
    rf"|(?P<continue>continue)|(?P<retry>retry)|(?P<store>store)|(?P<tell>tell)"
    rf"|(?P<stop>stop(?:{_RUN})?)|(?P<resume>resume(?:{_RUN})?)|(?P<revoke>revoke(?:{_GRANTS})?)"
)
_WORD_END = r"(?![^\W_]|['’-]\w)"
_OPENING = re.compile(rf"(?:please,? ++|pls,? ++)?(?a:{_VERBS})(?!_){_WORD_END}", re.I)
_ALL = re.compile(rf" ++([*_`]*+)(?:(?P<all>all)|both)\1{_WORD_END}", re.I)
# The colon that opens an emoji is not this one: "approve:no_entry:" is no approval with a note.
_COLON = re.compile(rf"(?:(?!{_SHORTCODE}(?!\w))| ++(?!{_SHORTCODE})):")
_CARD_NUMBER = re.compile(r"\s*+#([0-9]{1,9})(?:(?P<colon>:)\s*+|[,.]?(?:\s++|\Z)|[、。]\s*+|,(?![ -~]))")
_NAMED = re.compile(
    r"(?:#|\b(?:approve|reject) ++)([0-9]{1,9})\b|\b([0-9]{1,9}):? ++(?:approve|reject)\b", re.I
)
_NUMBERS = re.compile(r"(?<![\w.$€£])[0-9]{1,9}(?![\w%]|\.\d)")
_RUN_COMMAND = re.compile(
    rf"(?<![^\W_])(?a:(?P<stop>stop{_RUN})|(?P<resume>resume{_RUN})|(?P<revoke>revoke{_GRANTS})"
    r"|(?P<tell>tell(?= ?:)))(?![^\W_])",
    re.I,
)
# These only ever bring up a button, so one too many does no harm.
_STOP_WORD = re.compile(r"(?<![a-z])(?:stop|(?:halt|abort|cancel|kill|pause)(?![a-z]))", re.I)

_STYLED = re.compile(r"(```|`|\*\*|\*|_)(.+?)\1(?!\w)", re.S)
_CALL = re.compile(r"([^()（）\n]{1,300}+)[(（](.*)[)）][.。]?", re.S)
_MOST_FOLDED_AWAY = 1000  # A choice that is far longer than a reply is not it, and is slow to compare.
_POSITION = re.compile(r"([0-9]{1,3})[.)。]?")
_TALK = re.compile(r"\s*+(?://|／／|[*_`]*+aside[*_`]*+ ?[:：])", re.I)
# As East Asian keyboards type. Each character maps to one, so that positions stay as they were typed.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20, 0x09: 0x20}
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
_CODE_OR_SHORTCODES = re.compile(rf"```.+?```|`[^`\n]+`|(?P<shortcodes>(?:{_SHORTCODE})++)", re.S)
_PART_OF_A_NAME = re.compile(r"[A-Za-z0-9:]{2}")
_SKIN_TONES = {f"skin-tone-{number}": chr(0x1F3F9 + number) for number in range(2, 7)}


@dataclass(frozen=True)
class ParsedReply:
    """A typed reply, taken apart."""

    whole: str
    number: int | None  # Of the card that it opens with.
    number_has_colon: bool
    body: str  # All that follows the number.
    named: frozenset[int]  # Numbers in the body that may be those of cards.
    run_command: RunVerb | None  # One that stands anywhere in it in full, as `stop run` does.
    mentions_stop: bool
    verb: Verb | None = None
    spelling: str = ""  # Of the verb, in lower case.
    for_all: bool = False
    rest: str = ""  # All that follows the verb and any `all`.
    note: str = ""  # The text after the colon. With no colon, any words that follow.
    is_exact: bool = False  # It fits the grammar, and if it approves, its note is only praise.

    @property
    def approves(self) -> bool:
        return self.verb == "approve" and self.is_exact and not self.for_all

    @property
    def is_for_the_bot(self) -> bool:
        """Whether it reads so even outside a thread, where most that opens with "no" or "stop" is talk."""
        is_plain = self.is_exact or self.number is not None or self.spelling in ("approve", "reject")
        return self.verb is not None and (is_plain or self.run_command == self.verb)


def parse_reply(text: str) -> ParsedReply:
    whole = text.strip()
    numbered = whole if _CARD_NUMBER.match(whole.translate(_NARROW)) else _unstyled(whole)
    number = _CARD_NUMBER.match(numbered.translate(_NARROW))
    body = numbered[number.end() :] if number else whole
    narrow = body.translate(_NARROW)
    command = _RUN_COMMAND.search(narrow)
    reply = ParsedReply(
        whole,
        int(number[1]) if number else None,
        bool(number and number["colon"]),
        body,
        named=frozenset(int(first or second) for first, second in _NAMED.findall(narrow)),
        run_command=cast(RunVerb, command.lastgroup) if command else None,
        mentions_stop=bool(_STOP_WORD.search(narrow)),
    )
    return _with_verb(reply, _unstyled(body))


def _with_verb(reply: ParsedReply, typed: str) -> ParsedReply:
    narrow = typed.translate(_NARROW)
    if not (opening := _OPENING.match(narrow)):
        return reply
    verb = cast(Verb, opening.lastgroup)
    every = _ALL.match(narrow, opening.end()) if verb in ("approve", "reject") else None
    end = (every or opening).end()
    if colon := _COLON.match(narrow, end):
        note, is_exact = typed[colon.end() :].strip(), True
    else:
        is_exact = bool(_COURTESIES.fullmatch(narrow, end))
        note = "" if is_exact else typed[end:].lstrip(" \t\n,.!-–—，。！、\u3000")
    if verb == "approve":
        # "please approve" may be asking a colleague to, and "approve:" may have been sent too soon.
        is_praise = _PRAISE.fullmatch(narrow, (colon or every or opening).end())
        is_exact = bool(is_praise and opening.start(verb) == 0 and (note or not colon))
        if every and re.match(r" ++\w", narrow[end:]):  # "#3 approve all good" may be about one call.
            is_exact = False
    elif verb == "resume":  # It lets the agent act again, so it takes no words that may be a condition.
        is_exact = is_exact and not note
    elif verb == "tell":
        is_exact = is_exact and bool(note)
    if verb in ("approve", "reject") and not is_exact and not colon:  # As in "#1 reject 2 and 3".
        reply = replace(reply, named=reply.named | {int(each) for each in _NUMBERS.findall(narrow, end)})
    return replace(
        reply,
        verb=verb,
        spelling=opening[verb].lower(),
        for_all=bool(every),
        rest=typed[end:],
        note=note,
        is_exact=is_exact and not (every and not every["all"]),
    )


def is_talk(text: str) -> bool:
    return bool(_TALK.match(text))


def _unstyled(text: str) -> str:
    """Take code, bold and italic marks off the opening words. Strike-through stays, as it takes them back."""
    text = text.strip()
    for _ in range(3):
        if styled := _STYLED.match(text):
            text = (styled[2] + text[styled.end() :]).strip()
    return text


# A supervisor's commands


@dataclass(frozen=True)
class Command:
    """A supervisor command. `arguments` is the raw text inside a call's brackets."""

    kind: CommandKind
    text: str | None = None
    lacks_colon: bool = False  # Then `text` may be a remark or a condition, and no new output.
    reason: str = ""
    agent: str = ""
    feedback: str = ""
    key: str = ""
    tool: str = ""
    arguments: str = ""
    hint: str = ""


def read_command(text: str, tools: Collection[str]) -> Command:
    if not text.strip():
        return Command("empty")
    bare = re.sub(r"(?i)\A(?:please|pls),?\s+", "", _unstyled(text))
    call = _CALL.fullmatch(bare)
    # A space before the bracket makes it prose: "deploy (once Bob agrees)".
    if call and (tool := match_name(call[1], tools)):
        return Command("tool", tool=tool, arguments=call[2].strip())
    reply = parse_reply(text)
    if reply.number is None and reply.spelling in _COMMANDS:
        return _COMMANDS[reply.spelling](reply)
    if call and call[1].isidentifier():
        return Command("unknown", hint=f"There is no tool named `{call[1]}`.")
    if tool := match_name(call[1].strip() if call else bare, tools):
        return Command("unknown", hint=f"To call it, put brackets straight after its name: `{tool}(…)`.")
    return Command("unknown")


def _read_continue(reply: ParsedReply) -> Command:
    if reply.is_exact:
        return Command("continue", text=reply.note or None)
    if reply.rest[0].isspace() and re.search(r"\w", re.sub(_SHORTCODE, "", reply.rest)):
        return Command("continue", text=reply.rest.strip(), lacks_colon=True)
    return Command(
        "unknown",
        hint="That is not a clear order, so nothing was done. Type `continue` to accept the output, "
        "or `continue: <text>` to replace it with exactly that text.",
    )


def _read_stop(reply: ParsedReply) -> Command:
    if reply.is_exact:
        return Command("stop", reason=reply.note)
    return Command("unknown", hint="To end the run, type `stop` or `stop: <reason>`.")


def _read_retry(reply: ParsedReply) -> Command:
    agent, *feedback = re.split(r"[:：\n]", reply.rest.strip(), maxsplit=1)
    agent = _unstyled(agent).rstrip(".!。！")
    if not reply.rest[:1].isspace() or not agent or agent.endswith(("?", "？")):
        return Command("unknown", hint="Name the agent: `retry <agent>: <feedback>`.")
    return Command("retry", agent=agent, feedback="".join(feedback).strip())


def _read_store(reply: ParsedReply) -> Command:
    key = (reply.is_exact and reply.note) or (reply.rest.strip() if reply.rest[:1].isspace() else "")
    # Underscores are not taken for italics here, as `_draft_` is a likely key.
    if len(key) > 2 and key[0] + key[-1] in ("``", "**", '""', "''", "“”", "‘’"):
        key = key[1:-1]
    return Command("store", key=key) if key else Command("unknown", hint="Name the key: `store <key>`.")


_COMMANDS = {"continue": _read_continue, "stop": _read_stop, "retry": _read_retry, "store": _read_store}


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


# Names and choices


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
    choices = [choice for choice in choices if len(choice) < 2 * len(text) + _MOST_FOLDED_AWAY]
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
    typed = _POSITION.fullmatch(_unstyled(text).translate(_NARROW))
    return choices[int(typed[1]) - 1] if typed and 1 <= int(typed[1]) <= len(choices) else None


def _ends_at(text: str, position: int) -> bool:
    """Whether only courtesies follow. "know" is not "k" and then "now"."""
    return not text[position : position + 1].isalnum() and bool(_COURTESIES.fullmatch(text, position))


def _folded(text: str) -> str:
    text = with_glyphs(text).replace("\ufe0f", "")  # The selector only asks for an emoji's colours.
    return " ".join(
        unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES | _NARROW).casefold().split()
    )


def _only_match(text: str, candidates: Iterable[str], fold: Callable[[str], str]) -> str | None:
    wanted = fold(text)
    matches = {candidate for candidate in candidates if fold(candidate) == wanted}
    return matches.pop() if len(matches) == 1 else None


# Emoji


def with_glyphs(text: str, drawn: Mapping[str, str | None] | None = None) -> str:
    """Turn shortcodes into emoji, except in code and inside a name such as `user:100:name`.

    `drawn` holds the only names that are emoji here, each with its glyph if that is known.
    """

    def glyph(shortcode: re.Match[str]) -> str:
        name = shortcode[0].strip(":")
        if name in _SKIN_TONES:
            return _SKIN_TONES[name]
        if drawn is not None and name not in drawn:
            return shortcode[0]
        return (drawn or {}).get(name) or _look_up(shortcode[0])

    def convert(found: re.Match[str]) -> str:
        neighbours = text[found.start() - 1 : found.start()] + text[found.end() : found.end() + 1]
        if not found["shortcodes"] or _PART_OF_A_NAME.fullmatch(neighbours):
            return found[0]
        return re.sub(_SHORTCODE, glyph, found[0])

    return _CODE_OR_SHORTCODES.sub(convert, text)


def _look_up(shortcode: str) -> str:
    import emoji  # Its table is slow to load, and most replies need none of it.

    return emoji.emojize(shortcode, language="alias")
