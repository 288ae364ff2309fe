"""Hides secrets, and shows characters that would hide themselves.

A mask is also a blindfold for the approver. So in free text it covers one word at most, and never the
punctuation with which a shell or a query would start something new.
"""

import json
import re
from collections.abc import Collection, Mapping
from itertools import count, pairwise

from pydantic import JsonValue

MASK = "[masked]"

_SECRET_WORD = re.compile(
    r"(?:^|_)(?:[a-z]*(?:password|passwd|passphrase|secret)s?|credentials?|authorization|cookies?|jwt|cv[vc]"
    r"|(?:api|auth|access|refresh|bot|session|id)?token|(?:api|auth|access|refresh)_tokens"
    r"|(?:api|access|secret|private|signing|encryption|master|account|hmac|subscription|open_?ai|anthropic"
    r"|stripe)_?keys?|(?:db|user|admin|smtp)_(?:pass|pwd))"
    r"(?:_(?:value|string|hash|base|b64|base64|pem|confirm|confirmation))?_?\d*$"
)
# These are about a secret, or are a place in a list.
_NOT_SECRET = re.compile(
    r"^(?:max|min|num|is|has|no|use)_|(?:^|_)(?:page|next|continuation|stop|eos|bos|pad|per)_token$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")

# An escape ends in a letter or digit, and still ends a word: \n in JSON, %3D in a URL, a terminal's colour.
_AFTER_AN_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)"
# Quantifiers are possessive and starts are anchored, so that no input is scanned twice over.
_TOKEN = re.compile(
    rf"(?=[xgsrwAyhnpSe])(?:(?<![A-Za-z0-9])|{_AFTER_AN_ESCAPE})"
    r"""(?:
        (?:xox[a-z](?:\.xox[a-z])?|xapp)-[A-Za-z0-9-]{10,}+
      | gh[pousr]\\?_[A-Za-z0-9]{20,}+ | github_pat_[A-Za-z0-9_]{20,}+ | glpat-[A-Za-z0-9_-]{20,}+
      | sk-(?=[a-z_-]{0,40}+[A-Z0-9])[A-Za-z0-9_-]{20,}+
      | (?:[sr]k\\?_(?:live|test)|whsec)\\?_[A-Za-z0-9]{10,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])
      | AIza[A-Za-z0-9_-]{30,}+ | ya29\.[A-Za-z0-9_-]{20,}+
      | (?:hf|npm|gsk)\\?_[A-Za-z0-9]{30,}+ | pypi-Ag[A-Za-z0-9_-]{30,}+
      | SG\.[A-Za-z0-9_-]{20,24}+\.[A-Za-z0-9_-]{30,}+
      | (?<![_-])eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*+
    )""",
    re.VERBOSE,
)
_GAP = r"(?:\s|\\[rn])"
_NOT_A_COMMAND = r"(?=[a-z/]*+[A-Z0-9+=])"
# In each of these, the first group stays and the rest is the secret.
_AFTER_A_LEAD = [
    re.compile(
        rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_GAP}*+"
        rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{0,80}}+{_GAP}++){{0,3}}+)"
        rf"(?:{_GAP}*+{_NOT_A_COMMAND}[A-Za-z0-9+/=]{{16,}}+)++"
        rf"(?:(?:{_GAP}++{_NOT_A_COMMAND}[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}*+-----END))?"
    ),
    re.compile(r"(hooks\.slack\.com/(?:services|workflows|triggers)/)[A-Za-z0-9/]{20,}+"),
    re.compile(
        r"(\b[Bb]earer |\b[Aa]uthorization[\"']?: ?[\"']?(?:Basic|[Tt]oken) )"
        r"(?=[a-z_./-]{0,40}+[A-Z0-9])[A-Za-z0-9._~+/=-]{8,}+"
    ),
    re.compile(r"(://[\w.%+-]{0,128}+:)(?!\$)[\w.%+~!*^=,:$@-]{1,256}(?=@)"),
]
_HAS_LEAD = re.compile(r"-----BEGIN |hooks\.slack|earer |uthorization|://")  # Spares most text those scans.
_PAIR = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]++)(?:\\?[\"']|(?:\*\*|`)(?=:))?"
    # In `password= rm`, the value is empty and rm runs, so a space after = needs one before it.
    r"(?P<joint>=|[ \t]{1,8}+=[ \t]{0,8}+|[ \t]?:(?:\*\*)?[ \t]{0,8}+|[ ])"
    r"(?P<quote>\\?[\"']|(?<=[:*] )`)?"
)
_VALUE = re.compile(
    r"(?![$=:]|@?(?:~/|\.\.?/|/[a-z]+/)|(?:Basic|Bearer|[Tt]oken) )"
    r"(?:[\w+=@%^*!#?~:-]|/(?!\*)|\$(?![({])|\.(?=[\w-]))++"
)
_FLAG = re.compile(r"--[\w.-]++")
_LINE_END = re.compile(r"[ \t]{0,8}+(?:[\r\n]|\Z)")
_VALUE_KEYS = ("value", "Value")
_SETTINGS = {"true", "false", "null", "none", "yes", "no"}
_HAS_SECRET_WORD = re.compile(r"pass|pwd|secret|credential|authorization|cookie|jwt|cv[vc]|token|key", re.I)

_NOT_PLAIN = re.compile(r"[^\n\t -~]")
# Unicode counts these as printable, though they leave no mark.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)


def is_secret_name(name: str) -> bool:
    """Whether a value under this name is a secret: `dbPassword` and `api_key`, but not `max_tokens`."""
    if not _HAS_SECRET_WORD.search(name):
        return False
    words = _WORD_BREAK.sub("_", name[-100:]).strip("_").lower()
    return bool(_SECRET_WORD.search(words)) and not _NOT_SECRET.search(words)


def mask_text(text: str) -> str:
    """Mask well-known token shapes, private keys, passwords in URLs, and `password=...` pairs."""
    if _HAS_LEAD.search(text):
        for pattern in _AFTER_A_LEAD:
            text = pattern.sub(rf"\1{MASK}", text)
    return _mask_pairs(_TOKEN.sub(MASK, text))


def _mask_pairs(text: str) -> str:
    if not _HAS_SECRET_WORD.search(text):
        return text
    kept, copied, read = [], 0, 0
    for pair in _PAIR.finditer(text):
        if pair.end() <= read or not _names_a_secret(pair):
            continue
        if value := _VALUE.match(text, pair.end()):
            read = value.end()
            if _is_secret_value(pair, value):
                kept += [text[copied : value.start()], MASK]
                copied = value.end()
    return "".join([*kept, text[copied:]])


def _names_a_secret(pair: re.Match[str]) -> bool:
    name = pair["name"]
    if pair["joint"] == " ":
        return _is_secret_flag(name)
    may_open_with_escape = name[0] in "nrt" and pair.string.endswith("\\", 0, pair.start())
    return is_secret_name(name) or (may_open_with_escape and is_secret_name(name[1:]))


def _is_secret_flag(word: JsonValue) -> bool:
    return isinstance(word, str) and bool(_FLAG.fullmatch(word)) and is_secret_name(word)


def _is_secret_value(pair: re.Match[str], value: re.Match[str]) -> bool:
    word, text = value[0], value.string
    if word.lower() in _SETTINGS or word == "!":
        return False
    if pair["quote"]:
        return True
    if text.startswith(("(", "["), value.end()):  # Code, such as os.system(…) or os.environ[…].
        return False
    if "=" in pair["joint"]:
        return True
    if pair["joint"] == " ":
        return not _is_plain_word(word) and not word.startswith("-")
    # "The token: which one?" is prose, and "password: swordfish" is not.
    return not _is_plain_word(word) or bool(_LINE_END.match(text, value.end()))


def _is_plain_word(word: str) -> bool:
    return word.rstrip("?!:").isalpha() and word[1:].islower()


def mask(value: JsonValue) -> JsonValue:
    """A copy with secrets masked at any depth, both by their shape and by the name they are under."""
    return _mask(value, secret=False)


def mask_arguments(
    arguments: Mapping[str, JsonValue], revealed: Collection[str] = ()
) -> dict[str, JsonValue]:
    """Like `mask`, but the `revealed` arguments stay as they are."""
    pairs = zip(arguments.items(), _mask_members(dict(arguments), secret=False).items(), strict=True)
    return dict(given if given[0] in revealed else masked for given, masked in pairs)


def holds_mask(value: JsonValue) -> bool:
    """Whether some part is hidden, by a mask or as pydantic hides a `SecretStr`."""
    text = json.dumps(value)
    return MASK in text or "'**********')" in text


def _mask(value: JsonValue, *, secret: bool) -> JsonValue:
    if isinstance(value, dict):
        return _mask_members(value, secret=secret)
    if isinstance(value, list):
        return [
            _mask(item, secret=secret or _is_flag_value(before, item))
            for before, item in pairwise([None, *value])
        ]
    if value is None or isinstance(value, bool) or value == "":
        return value
    if secret:
        return MASK
    return mask_text(value) if isinstance(value, str) else value


def _mask_members(members: dict[str, JsonValue], *, secret: bool) -> dict[str, JsonValue]:
    # Environment variables and headers often come as {"name": "DB_PASSWORD", "value": "…"}.
    labels = [members.get(key) for key in ("name", "Name", "key", "Key")]
    is_secret_entry = any(isinstance(label, str) and is_secret_name(label) for label in labels)
    masked: dict[str, JsonValue] = {}
    numbers = count(2)
    for name, item in members.items():
        shown = stem = mask_text(name)
        while shown != name and (shown in masked or shown in members):  # No member may displace another.
            shown = f"{stem} ({next(numbers)})"
        is_named = is_secret_name(name) or is_secret_name(stem) or (is_secret_entry and name in _VALUE_KEYS)
        masked[shown] = _mask(item, secret=secret or is_named)
    return masked


def _is_flag_value(before: JsonValue, item: JsonValue) -> bool:
    """In a command's list of words, as in ["mysql", "--password", "hunter2"]."""
    if not _is_secret_flag(before) or not isinstance(item, str):
        return False
    return bool(_VALUE.fullmatch(item)) and not item.startswith("-") and not _is_plain_word(item)


def visible(text: str) -> str:
    """Write invisible, control and direction-changing characters as escapes. Newlines and tabs stay."""
    return _NOT_PLAIN.sub(_shown, text)


def _shown(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable() and not _BLANK.match(character):
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
