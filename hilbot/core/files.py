"""Files that go with a request or a reply: their limits, their names, and how they are referred to."""

import hashlib
import mimetypes
import os
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from .errors import InvalidRequest, TooLarge
from .wire import Input

MAX_FILES = 10
MAX_FILE_BYTES = 10_000_000
_LONGEST_NAME_BYTES = 200  # File systems take 255.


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


@dataclass(frozen=True, init=False, repr=False)
class Attachment:
    """A file for a person to see, or one that a person sent.

    Args:
        name: The file's name. Slack goes by its extension to show an image or a document.
        content: Its bytes, text to send as UTF-8, or a `pathlib.Path` to read. At most 10 MB.

    Example:
        await human.approve("publish", {"page": "pricing"}, attachments=[Attachment("preview.png", png)])
    """

    name: str
    content: bytes

    def __init__(self, name: str, content: bytes | str | os.PathLike[str]) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InvalidRequest('An attachment needs a name, as in Attachment("chart.png", content).')
        object.__setattr__(self, "name", plain_name(name))
        object.__setattr__(self, "content", _bytes_of(self.name, content))
        if len(self.content) > MAX_FILE_BYTES:
            raise file_too_large(self.name)

    @property
    def sha256(self) -> str:
        """The hash of the content, as the audit record has it."""
        return hashlib.sha256(self.content).hexdigest()

    @property
    def media_type(self) -> str:
        """Such as `image/png`, going by the name."""
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    def __repr__(self) -> str:
        return f"Attachment({self.name!r}, {len(self.content):,} bytes)"


def file_too_large(name: str) -> TooLarge:
    return TooLarge(f"{name} is over 10 MB, which is the limit for a file. Send a link instead.")


def readable_text(content: bytes, most_bytes: int) -> str | None:
    """The content as text, if it is UTF-8 and no longer than that."""
    if len(content) > most_bytes or b"\0" in content:
        return None
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def _bytes_of(name: str, content: object) -> bytes:
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    if isinstance(content, str):
        return content.encode(errors="replace")
    if not isinstance(content, os.PathLike):
        raise InvalidRequest(
            f"The content of {name} is a {type(content).__name__}. Give bytes, text or a pathlib.Path."
        )
    try:
        with open(content, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidRequest(f"{os.fspath(content)} cannot be read: {error.strerror}.") from None
