"""Masks secrets in free text."""

import hashlib
import re

from .names import (
    NAME_HINTS,
    is_code,
    is_place,
    is_public,
    is_secret_flag,
    is_secret_name,
    is_secret_pair,
)
from .patterns import STRETCH, has_hint, lazy_pattern, matches
from .shapes import MASK, WORD, mask_commands, mask_shapes

_PAIR = lazy_pattern(
    r"(?<![\w.-])(?P<flag>(?=--))?(?P<name>[\w.-]++)(?:\\?[\"']|(?:\*\*|`)(?=:))?"
    # A space alone joins only a flag to its value.
    # In `password= rm`, the value is empty and rm runs, so a space after = needs one before it.
    r"(?P<joint>=|[ \t]{1,8}+=[ \t]{0,8}+|[ \t]?:(?:\*\*)?[ \t]{0,8}+|(?(flag)[ ]|(?!)))"
    r"(?P<quote>\\?[\"']|(?<=[:*] )`)?"
)
_VALUE = lazy_pattern(WORD)
_LINE_END = lazy_pattern(r"[ \t]{0,8}+(?:[\r\n]|\Z)")
_NEXT_FLAG = lazy_pattern(r"(?<! and)(?<! or)(?<! with)(?<! nor) --?[A-Za-z]")
_SETTINGS = {"true", "false", "null", "none", "yes", "no"}
_SHORTEST = len("jwt=x")
# A long text is masked for the store, the audit record and a file. These are hashes of ones with no secret.
_found_clean: set[bytes] = set()
_MOST_REMEMBERED = 4096


def mask_text(text: str) -> str:
    """Mask known token shapes, private keys, passwords in URLs and commands, and `password=...` pairs."""
    if len(text) < _SHORTEST:
        return text
    if len(text) <= STRETCH:
        return _masked(text)
    key = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    if key not in _found_clean and (masked := _masked(text)) != text:
        return masked
    if len(_found_clean) >= _MOST_REMEMBERED:
        _found_clean.clear()
    _found_clean.add(key)
    return text


def _masked(text: str) -> str:
    return _mask_pairs(mask_commands(mask_shapes(text)))


def is_flag_value(before: object, item: object) -> bool:
    """In a command's list of words, as in ["mysql", "--password", "hunter2"]."""
    if not is_secret_flag(before) or not isinstance(item, str):
        return False
    return bool(_VALUE.fullmatch(item)) and not item.startswith("-") and not _is_plain_word(item)


def _mask_pairs(text: str) -> str:
    if not has_hint(text, NAME_HINTS):
        return text
    kept, copied, read = [], 0, 0
    for pair in matches(_PAIR, text, NAME_HINTS):
        if pair.end() <= read or not _names_a_secret(pair) or _names_a_place(pair):
            continue
        if value := _VALUE.match(text, pair.end()):
            read = value.end()
            if _is_secret_value(pair, value) and not _is_spared(pair, value):
                kept += [text[copied : value.start()], MASK]
                copied = value.end()
    return "".join([*kept, text[copied:]])


def _names_a_secret(pair: re.Match[str]) -> bool:
    name = pair["name"]
    if pair["joint"] == " ":
        return is_secret_flag(name)
    if pair["joint"] == "=" and is_secret_pair(name, pair.string[pair.end() : pair.end() + 2]):
        return True  # As in ODBC's `Pwd=`.
    may_open_with_escape = name[0] in "nrt" and pair.string.endswith("\\", 0, pair.start())
    return is_secret_name(name) or (may_open_with_escape and is_secret_name(name[1:]))


def _names_a_place(pair: re.Match[str]) -> bool:
    name, text = pair["name"], pair.string
    before, rest = text[max(pair.start() - 80, 0) : pair.start()], text[pair.end() : pair.end() + 300]
    return pair[0] == f"{name}:" and is_place(before, name, rest)


def _is_spared(pair: re.Match[str], value: re.Match[str]) -> bool:
    name, text = pair["name"], pair.string
    before, after = text[max(pair.start() - 80, 0) : pair.start()], text[value.end() : value.end() + 1]
    if is_public(name, value[0]):
        return True
    return not pair["quote"] and is_code(before, name, pair["joint"], value[0], after)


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
        # "Pass --token to it" is prose, but a word between two flags is a value.
        is_between_flags = bool(_NEXT_FLAG.match(text, value.end()))
        return (is_between_flags or not _is_plain_word(word)) and not word.startswith("-")
    # "The token: which one?" is prose, and "password: swordfish" is not.
    return not _is_plain_word(word) or bool(_LINE_END.match(text, value.end()))


def _is_plain_word(word: str) -> bool:
    return word.rstrip("?!:").isalpha() and word[1:].islower()


# Shows characters that would hide themselves.

_NOT_PLAIN = lazy_pattern(r"[^\n\t -~]")
# Unicode counts these as printable, though they leave no mark.
_BLANK = lazy_pattern(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)


def visible(text: str) -> str:
    """Write invisible, control and direction-changing characters as escapes. Newlines and tabs stay."""
    return _NOT_PLAIN.sub(_shown, text)


def _shown(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable() and not _BLANK.match(character):
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
