"""Files that go with a request or a reply: their limits, their names, and how they are referred to."""

import codecs
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from .errors import TooLarge
from .masking import mask_text
from .wire import Input

MAX_FILES = 10
MAX_FILE_BYTES = 10_000_000
_LONGEST_NAME_BYTES = 200  # File systems take 255.
_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def plain_name(name: str) -> str:
    """A name that is safe to show and to save under: one printable line, with no folder in it."""
    last = name.replace("\\", "/").rpartition("/")[2]
    # macOS puts a narrow no-break space in the name of each screenshot.
    cleaned = "".join(" " if char.isspace() else char if char.isprintable() else "_" for char in last)
    ending = cleaned.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore").strip()
    return ending if ending.strip(".") else "file"


Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class FileInfo(Input):
    """Stands for a file in requests and in the audit record. Its bytes are stored apart."""

    model_config = ConfigDict(extra="ignore")  # The hub sends these too, and old clients must read it.

    name: Annotated[str, AfterValidator(plain_name)]
    size: int = Field(ge=0, le=MAX_FILE_BYTES, description="In bytes.")
    sha256: Sha256


def file_too_large(name: str) -> TooLarge:
    return TooLarge(f"{name} is over 10 MB, which is the limit for a file. Send a link instead.")


def mask_file(content: bytes) -> bytes:
    """A text file with its secrets masked, and no other byte changed. Any other file stays as it is."""
    if encoding := _WIDE_ENCODINGS.get(content[:2]):
        try:
            return mask_text(content.decode(encoding)).encode(encoding)
        except UnicodeDecodeError:
            return content
    if b"\0" in content or content.startswith(b"%PDF-"):
        return content
    # This also carries the bytes of other encodings through, such as Latin-1.
    return mask_text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def readable_text(content: bytes, most_bytes: int) -> str | None:
    """The content as text, if it is UTF-8 and no longer than that."""
    if len(content) > most_bytes or b"\0" in content:
        return None
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
