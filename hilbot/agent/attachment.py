"""The file that agent code makes and gets."""

import os

from ..core.decision import File
from ..core.errors import InvalidRequest
from ..core.files import MAX_FILE_BYTES, file_too_large, plain_name


class Attachment(File):
    """A file for a person to see, or one that a person sent.

    Args:
        name: The file's name. Slack goes by its extension to show an image or a document.
        content: Its bytes, text to send as UTF-8, or a `pathlib.Path` to read. At most 10 MB.

    Example:
        await human.approve("publish", {"page": "pricing"}, attachments=[Attachment("preview.png", png)])
    """

    def __init__(self, name: str, content: bytes | str | os.PathLike[str]) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InvalidRequest('An attachment needs a name, as in Attachment("chart.png", content).')
        super().__init__(plain_name(name), _bytes_of(name, content))
        if len(self.content) > MAX_FILE_BYTES:
            raise file_too_large(self.name)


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
