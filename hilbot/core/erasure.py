"""Erasure: what it selects, how it finds a text, and what stands in an erased record's place."""

import base64
import html
import json
import quopri
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from .audit import AuditEvent, canonical
from .errors import InvalidRequest

if TYPE_CHECKING:  # Its models are slow to build, and reading the audit needs none of them.
    from .request import Request

# A set of audit record numbers at about a bit each, so that a choice among millions fits in memory.

_BLOCK = 1024


class NumberSet:
    def __init__(self) -> None:
        self._blocks: dict[int, int] = {}

    def add(self, number: int) -> None:
        block, bit = divmod(number, _BLOCK)
        self._blocks[block] = self._blocks.get(block, 0) | 1 << bit

    def update(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.add(number)

    def __contains__(self, number: int) -> bool:
        block, bit = divmod(number, _BLOCK)
        return bool(self._blocks.get(block, 0) >> bit & 1)

    def __len__(self) -> int:
        return sum(bits.bit_count() for bits in self._blocks.values())

    def __iter__(self) -> Iterator[int]:
        """Lowest first."""
        for block, bits in sorted(self._blocks.items()):
            while bits:
                lowest = bits & -bits
                yield block * _BLOCK + lowest.bit_length() - 1
                bits ^= lowest


# What stands in an erased record's place, and the record that accounts for it.

ERASED, PRUNED = "erased", "pruned"  # The kinds of an erasure record.
NO_SALT = ""  # The salt goes with the content, so that nobody can test a guess against the digest.

_BLANK = {
    name: "" if field.is_required() else field.default for name, field in AuditEvent.model_fields.items()
}


def blank(seq: int, at: str, type: str, kind: str, erasure: int) -> dict[str, Any]:
    """An erased record's event. A reported decision's kind is the agent's own text, so it goes too."""
    kept = {"seq": seq, "at": at, "type": type, "kind": ERASED if type == "HIL_REPORTED" else kind}
    return _BLANK | kept | {"data": {"erased_by": erasure}}


def erased_by(event: AuditEvent) -> int | None:
    """The number of the erasure record, if this event stands for an erased one."""
    erasure = None if event.asker else event.data.get("erased_by")
    return erasure if type(erasure) is int else None


def is_erasure(event: AuditEvent) -> bool:
    return event.type == "HIL_NOTE" and event.kind in (ERASED, PRUNED) and "records" in event.data


def remains(seq: int, at: str, type: str, kind: str) -> bytes:
    """What an erasure record's `sha256` covers of each record that it erased."""
    return canonical([seq, at, type, kind]).encode()


def extend(ranges: list[list[int]], seq: int) -> None:
    """Add a higher number to `[first, last]` pairs."""
    if ranges and ranges[-1][1] == seq - 1:
        ranges[-1][1] = seq
    else:
        ranges.append([seq, seq])


# Finding a text however it was stored or encoded, and telling it from a longer one that only includes it.

_SHORTEST = 3
_MOST_NESTED = 4  # Such as a link in a link in a string of JSON in a stored row.
_AROUND = 40  # Characters on each side of a match.
# hilbot's own ids, hashes, times and links. Any short number turns up in some of them by chance.
_GENERATED = re.compile(
    r"[0-9a-f]{32}|[0-9a-f]{64}|\d{10}\.\d+|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00|\S+/archives/\w+/p\d{16}\S*"
)
_COUNTERS = ("seq", "opened_seq", "card", "number", "version", "revision")

# A letter, a digit or an accent. Thai, Chinese, Japanese and the like have no edges to their words.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])"
# What makes a match part of something longer. Each is tried with \0 at the match's two edges.
_GOES_ON = re.compile(rf"{_LETTER}\0{_LETTER}|\d\.\0\d|\d\0\.\d")  # A word, or a number.
# What may. Only a person can tell mary-ian@corp.com from case-ian@corp.com, or corp.com.au from corp.com.pdf.
_JOINED = re.compile(
    rf"""{_LETTER}[._+'-]\0[^\s\0@]+@[^\0]*\0           # The name in an address
    | \0[^\s\0]*[@.][^\W\d_]{{2,}}\0(?:-[\w-]+)?\.{_LETTER}  # A domain
    """,
    re.VERBOSE,
)
_WRAPPED = re.compile(r"=(?<=[^\n]{70}=)\r?\n")  # Mail breaks a long line so, even inside a word.
_BASE64 = re.compile(r"[\w+/-]{8,}(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+)*", re.ASCII)
_SEPARATOR = re.compile("[/_-]")


class Match(NamedTuple):
    before: str
    found: str
    after: str
    is_whole: bool  # False for ian@corp.com in brian@corp.com.
    is_in_doubt: bool  # It is not whole, but only a sign joins it to the rest.

    @property
    def word(self) -> str:
        """It, and all that is joined to it."""
        before, after = re.split(r"[^\w.@+'-]", self.before)[-1], re.split(r"[^\w.@+-]", self.after)[0]
        return before.lstrip(".'") + self.found + after.rstrip(".")


class SearchText:
    def __init__(self, text: str, *, takes_joined: bool | None = None) -> None:
        self.text, self._takes_joined = text.strip(), takes_joined
        self._folded = _fold(text)
        forms = dict.fromkeys([self._folded, _fold(unquote(text))])
        if any(len(form) < (_SHORTEST if form.isascii() else _SHORTEST - 1) for form in forms):
            raise InvalidRequest("That text is so short that nearly every record holds it. Give more of it.")
        # Links and mail headers have their own signs for a space.
        self._pattern = re.compile("|".join("[ +_]".join(map(re.escape, form.split())) for form in forms))

    def matches(self, text: str) -> Iterator[Match]:
        for spelling in _spellings(text):
            normal = _normal(_WRAPPED.sub("", spelling))
            folded = normal.casefold()
            shown = normal if len(normal) == len(folded) else folded
            for found in self._pattern.finditer(folded):
                start, end = found.span()
                before = _unescaped(shown[max(start - _AROUND, 0) : start])
                after = _unescaped(shown[end : end + _AROUND])
                edged = "\0".join(part.replace("\0", " ") for part in (before[-2:], found[0], after))
                is_it = not _GOES_ON.search(edged) and (self._takes_joined if _JOINED.search(edged) else True)
                yield Match(before, shown[start:end], after, is_whole=bool(is_it), is_in_doubt=is_it is None)

    def matches_in_bytes(self, content: bytes) -> Iterator[Match]:
        encodings = ["utf-8"] + ["cp1252"] * (not self._folded.isascii())
        for encoding in encodings + ["utf-16-le", "utf-16-be"] * (b"\0" in content):
            yield from self.matches(content.decode(encoding, "replace"))

    def matches_in_row(self, stored: str) -> Iterator[Match]:
        """For a stored JSON object. Its own field names, counters and generated values do not count."""
        if not any(self.matches(stored)):
            return
        try:
            values = [value for name, value in json.loads(stored).items() if name not in _COUNTERS]
        except (ValueError, AttributeError):
            values = [stored]
        for text in _texts(values):
            if not _GENERATED.fullmatch(text) or _fold(text) == self._folded:
                yield from self.matches(text)


def _normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _fold(text: str) -> str:
    return _normal(text).casefold()


def _as_text(encoded: bytes) -> str:
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        return encoded.decode("cp1252", "replace")


def _decoder(sign: str, pattern: str, decode: Callable[[str], str]) -> Callable[[str], str]:
    """Most texts lack the sign, which is far quicker to look for than the pattern."""
    replace = partial(re.compile(pattern).sub, lambda found: decode(found[0]))
    return lambda text: replace(text) if sign in text else text


_ESCAPES = [
    _decoder("\\", r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+', lambda run: json.loads(f'"{run}"')),
    _decoder("\\x", r"(?:\\x[0-9a-fA-F]{2})+", lambda run: _as_text(bytes.fromhex(run.replace("\\x", "")))),
    _decoder("%40", r"\+(?=[\w.+-]{1,64}%40)", lambda _: " "),  # The address's own + would be encoded.
    _decoder("%", r"(?:%[0-9a-fA-F]{2})+", lambda run: _as_text(unquote_to_bytes(run))),
    _decoder("&", r"&#?\w{1,32};", html.unescape),
]
# Not before a digit, or order=204711 would hold 4711.
_QUOTED_PRINTABLE = _decoder(
    "=",
    r"(?:=[0-9A-F]{2}(?!\d)|=\r?\n)+",
    lambda run: _as_text(quopri.decodestring(run.encode())),
)


def _unescaped(text: str) -> str:
    for decode in _ESCAPES * 2:
        text = decode(text)
    return text


def _spellings(text: str, *, is_decoded: bool = False) -> Iterator[str]:
    """The text, and what each decoding makes of it. All are searched, as C:\\nancy only looks escaped."""
    yield text
    for _ in range(_MOST_NESTED):
        earlier = text
        for decode in _ESCAPES:
            if (decoded := decode(text)) != text:
                yield (text := decoded)
        if text == earlier:
            break
    if not is_decoded:
        for decoded in (_QUOTED_PRINTABLE(text), "\n".join(_from_base64(text))):
            yield from _spellings(decoded, is_decoded=True) if decoded not in ("", text) else ()


def _from_base64(text: str) -> Iterator[str]:
    """Only what decodes to text, since a picture's bytes spell any short word by chance."""
    for run in _BASE64.findall(text):
        if run.islower():  # An ordinary word or name.
            continue
        # A slash or a dash may be part of it, or of the link that it is in.
        pieces = _SEPARATOR.split(run)
        tails = (_SEPARATOR.split(run, maxsplit=count)[-1] for count in range(1, min(len(pieces), 5)))
        for piece in dict.fromkeys([run, *pieces, *tails]):
            with suppress(ValueError):
                yield base64.urlsafe_b64decode(piece + "==").decode()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


# What an erasure is to take, and which requests it must leave.

# How long after its approval a call may still be running. An agent that died never says that it ended.
RUNNING_SECONDS = 3600


@dataclass
class Findings:
    """What a search for a text came across, for the operator to check."""

    is_preview: bool = False  # Otherwise a search ends at the first match.
    matches: dict[str, dict[Match, str]] = field(default_factory=dict)  # By run, with where each first was.
    longer: set[str] = field(default_factory=set)  # Words that include the text, and are not it.
    in_doubt: set[str] = field(default_factory=set)  # Words that may be it, in what is not erased anyway.

    def note(self, matches: Iterable[Match], run_id: str | None, place: str) -> bool:
        """Whether any is whole."""
        is_held, in_doubt = False, set()
        for match in matches:
            if match.is_in_doubt:
                in_doubt.add(match.word)
            elif not match.is_whole:
                self.longer.add(match.word)
            elif not self.is_preview:
                return True
            else:
                is_held = True
                self.matches.setdefault(run_id or "", {}).setdefault(match, place)
        if not is_held:
            self.in_doubt |= in_doubt
        return is_held


@dataclass(frozen=True)
class Selection:
    """Exactly one of the first three is set. A search that is given a `place` adds to the findings."""

    run_id: str | None = None
    text: SearchText | None = None
    before: float | None = None
    findings: Findings = field(default_factory=Findings)

    @property
    def kind(self) -> str:
        return ERASED if self.before is None else PRUNED

    def holds(self, *texts: str | None, run_id: str | None = None, place: str = "") -> bool:
        if (search := self.text) is None:
            return False
        return self._any((match for text in texts for match in search.matches(text or "")), run_id, place)

    def is_in_file(self, content: bytes, run_id: str | None = None, place: str = "") -> bool:
        return self.text is not None and self._any(self.text.matches_in_bytes(content), run_id, place)

    def takes(self, run_id: str | None, at: float, stored: str, place: str = "") -> bool:
        """Whether it takes a row of JSON that belongs to that run and was last changed `at`."""
        if self.text is not None:
            return self._any(self.text.matches_in_row(stored), run_id, place)
        return run_id == self.run_id if self.before is None else at < self.before

    def _any(self, matches: Iterable[Match], run_id: str | None, place: str) -> bool:
        return self.findings.note(matches, run_id, place) if place else any(m.is_whole for m in matches)


def why_kept(request: "Request", now: float) -> str | None:
    if request.ending is None:
        return "is open"
    if request.awaits_claim and not request.unclaimed:
        return "is approved, and its agent is about to make the call"
    if request.use and request.use.status == "claimed" and now < request.ending.at + RUNNING_SECONDS:
        return "has a call that may still be running"
    return None
