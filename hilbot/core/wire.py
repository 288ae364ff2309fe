"""The base models and checked types for what agents and the hub send each other."""

import dataclasses
import math
import secrets
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, SerializeAsAny, ValidationError

from .errors import InvalidRequest
from .masking.patterns import lazy_pattern

# Which characters a name or a title may hold.
#
# Some that cannot be seen are part of how people write. Each is allowed only where it does that work, so
# that none can reorder a line, or make two Latin names look like one.

_EMOJI = "\u2190-\u21ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
_JOINING = "\u0620-\u06ff\u0710-\u07ff\u0860-\u0dff\u1000-\u109f\u1780-\u17ff"  # Arabic, Indic and the like.
_NEEDED = lazy_pattern(
    rf"(?<=[{_JOINING}])[\u200c\u200d](?![A-Za-z])"
    rf"|(?:(?<=[{_EMOJI}])|(?<=[{_EMOJI}]\ufe0f))\u200d(?=[{_EMOJI}])"
    # The flags of England, Scotland and Wales. Any other run of these tags could hide a text.
    "|\U0001f3f4\U000e0067\U000e0062"
    "(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f"
    "|[\U0001f300-\U0001faff]"  # The newest emoji are unknown to this Python.
)
_DIRECTION_MARKS = "\u200e\u200f\u061c"


def odd_character(text: str, *, title: bool = False) -> str | None:
    """The first that may not be there. A `title` is never matched or typed, so it may have any space."""
    if text.isprintable():
        return None
    is_right_to_left = any(unicodedata.bidirectional(c) in ("R", "AL") for c in filter(str.isalpha, text))
    for character in _NEEDED.sub("", text):
        is_space = unicodedata.category(character) == "Zs"
        is_typography = is_space or (is_right_to_left and character in _DIRECTION_MARKS)
        if not (character.isprintable() or (title and is_typography)):
            return character
    return None


M = TypeVar("M", bound=BaseModel)

MAX_TEXT_BYTES = 1_000_000
MAX_CHOICES = 100
MAX_DEPTH = 64
MAX_VALUES = 50_000  # Parsing and masking cost by the value, far more than by the byte.

TOO_MANY_VALUES = f"The request holds over {MAX_VALUES:,} JSON values. Send the data as a file"

# In characters. Work on less than this holds nobody up, so it is done where it arises.
SLOW_TO_READ = 16_000
# Content of more than this is stored apart from its request, and is in the audit chain once a revision.
LARGE = 64_000

_TEXT, _NEST = (str, bytes), (list, tuple, dict)  # Made once, as every call is measured several times.


def exceeds(value: object, limit: int) -> bool:
    """Whether `value` would be over about `limit` characters of JSON, not counting models' field names."""
    waiting = [value]
    while waiting and limit >= 0:
        if (part := waiting.pop()) is None:
            continue
        if isinstance(part, _TEXT):
            limit -= len(part)
        elif isinstance(part, _NEST):
            limit -= 2 * len(part)
            if limit >= 0:
                waiting += [*part, *part.values()] if isinstance(part, dict) else part
        elif isinstance(part, int):
            limit -= part.bit_length() // 3
        elif isinstance(part, BaseModel) or dataclasses.is_dataclass(part):
            waiting += filter(None, vars(part).values())  # Most fields are empty.
    return limit < 0


def check_values(value: object) -> None:
    """Raises `ValueError` if it holds too many JSON values. It reads no more than the limit."""
    waiting, count = [value], 1
    while waiting:
        if isinstance(part := waiting.pop(), BaseModel):
            part = vars(part)
        if isinstance(part, _NEST):
            if (count := count + len(part)) > MAX_VALUES:
                raise ValueError(TOO_MANY_VALUES)
            waiting += part.values() if isinstance(part, dict) else part


def _within_limit(text: str) -> str:
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise ValueError("holds a lone surrogate, which is not text. Decode its source as UTF-8") from None
    if size > MAX_TEXT_BYTES:
        raise ValueError(f"is {size:,} bytes, and the limit is 1 MB. Send a summary or a link")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Give some text for the person to read")
    return text


def _one_line(text: str, *, title: bool = False) -> str:
    rule = "must be one line of at most 255 printable characters"
    if len(text) > 255:
        raise ValueError(rule)
    if odd := odd_character(text, title=title):
        raise ValueError(f"{rule}. Remove or replace its U+{ord(odd):04X}")
    return text


def _title(text: str) -> str:
    return _one_line(text, title=True)


def plain_json(value: JsonValue) -> JsonValue:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if any(isinstance(item, float) and not math.isfinite(item) for item in level):
            raise ValueError("holds NaN or an infinity, which JSON cannot carry. Send it as text")
        nests = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        if not (level := [inner for nest in nests for inner in nest]):
            return value
    raise ValueError(f"is nested more than {MAX_DEPTH} deep. Flatten it")


Json = Annotated[JsonValue, AfterValidator(plain_json), SerializeAsAny()]  # The last is for speed.
Text = Annotated[str, AfterValidator(_within_limit)]
Prompt = Annotated[Text, AfterValidator(_not_blank)]
Name = Annotated[Prompt, AfterValidator(_one_line)]
Title = Annotated[Prompt, AfterValidator(_title)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")]


class Input(BaseModel):
    """Something that an agent sends. An unknown key is a typo, so it is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """It is frozen, so it can be its own copy. Most steps of most calls change nothing."""
        own = vars(self)
        for name, value in (update or {}).items():
            if value is not own[name] and not (value == [] == own[name]):
                return super().model_copy(update=update, deep=deep)
        return super().model_copy(deep=True) if deep else self


class Output(BaseModel):
    """Something that the hub sends. Unknown keys are ignored, so that old clients read new servers."""

    model_config = ConfigDict(defer_build=True)


def new_id() -> str:
    return secrets.token_hex(16)


def checked(model: type[M], /, **values: Any) -> M:
    """Build `model`, or raise `InvalidRequest` naming each bad field."""
    try:
        return model(**values)
    except ValidationError as error:
        findings = describe(error)
        is_run_id = model.__name__ == "Run" and findings.startswith("id")  # Callers know it as `run_id`.
        raise InvalidRequest(f"run_{findings}" if is_run_id else findings) from None


def describe(error: ValidationError) -> str:
    """Pydantic's findings in a line, without the values, which may be secret."""
    findings = []
    for finding in error.errors(include_input=False, include_url=False)[:5]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in finding["loc"])
        place, message = place.lstrip(".")[:200], finding["msg"].removeprefix("Value error, ").rstrip(".")
        joint = " " if message[:1].islower() else ": "
        findings.append(f"{place}{joint}{message}." if place else f"{message}.")
    return " ".join(findings)
