"""Files on the agent's side: those that it attaches, and those that people send it."""

import asyncio
import inspect
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..core.decision import File
from ..core.errors import InvalidRequest
from ..core.files import MAX_FILE_BYTES, MAX_FILES, file_too_large, plain_name, readable_text

# The file that agent code makes and gets.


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


# Files on the agent's side: checking those that it attaches, and handing over those that people send.

Attachments = Iterable[File | os.PathLike[str]]

_MOST_INLINE_BYTES = 100_000  # For all of a reply's files together, as this goes to a model.
_FOLDER_PREFIX = "hilbot-file-"
_KEPT_DAYS = 7  # A model may come back to a file after a long wait for an approval.
_SWEEP_SECONDS = 3600

accepts_files: ContextVar[bool] = ContextVar("hilbot_accepts_files", default=True)


@contextmanager
def text_only() -> Iterator[None]:
    """Say that the block's requests have no use for files. A person who sends one is told so.

    Example:
        with text_only():
            answer = (await human.ask("Which accounts?")).value
    """
    token = accepts_files.set(False)
    try:
        yield
    finally:
        accepts_files.reset(token)


async def read_attachments(given: Attachments | None) -> list[Attachment]:
    """Raises `InvalidRequest` before anything is sent."""
    if isinstance(given, File | os.PathLike):
        given = [given]
    if isinstance(given, str | bytes) or not isinstance(given, Iterable | None):
        raise InvalidRequest("attachments must be a list, of Attachment(name, content) or pathlib.Path.")
    items = list(given or ())
    if len(items) > MAX_FILES:
        raise InvalidRequest(
            f"There are {len(items)} attachments, and the limit is {MAX_FILES} files. Zip some of them."
        )
    return [await asyncio.to_thread(_checked, item) for item in items]


def _checked(item: object) -> Attachment:
    if isinstance(item, os.PathLike):
        item = Attachment(Path(item).name or str(item), item)
    if not isinstance(item, Attachment):
        # A string is not taken for a path, since it may be a model's choice.
        raise InvalidRequest(
            f"An attachment is a {type(item).__name__}. Give Attachment(name, content) or a pathlib.Path."
        )
    if not item.content:
        raise InvalidRequest(f"{item.name} is empty, and Slack takes no empty file. Leave it out.")
    return item


def takes_attachments(function: Callable[..., object]) -> bool:
    try:
        return "attachments" in list(inspect.signature(function).parameters)[1:]  # The first is the prompt.
    except (TypeError, ValueError):  # Some built-ins have no signature.
        return False


async def with_files(text: str, files: Sequence[File]) -> str:
    """Put a person's files into a text for a model. Short text files are quoted whole.

    The rest are named by path, each in a new private temporary folder, which is deleted after 7 days.

    Args:
        text: What the person wrote.
        files: The files that came with it.

    Example:
        decision = await human.ask("Which accounts?")
        answer = await with_files(decision.value, decision.attachments)
    """
    if not isinstance(text, str | None):
        raise InvalidRequest(f"text is of type {type(text).__name__}. Give a string.")
    files = list(files) if isinstance(files, Iterable) else [files]
    if not all(isinstance(file, File) for file in files):
        raise InvalidRequest("files must be a list of Attachment, such as a decision's attachments.")
    parts, room = [text] if text else [], _MOST_INLINE_BYTES
    for file in files:
        if (content := readable_text(file.content, room)) is not None:
            room -= len(file.content)
            parts.append(f"The person attached {file.name}:\n{content}")
        else:
            path = await asyncio.to_thread(_save, file)
            about = f"{file.media_type}, {len(file.content):,} bytes, kept for {_KEPT_DAYS} days"
            parts.append(f"The person attached {file.name} ({about}). It is saved at {path}")
    return "\n\n".join(parts)


def _save(file: File) -> Path:
    _delete_expired()
    path = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX)) / file.name
    path.write_bytes(file.content)
    return path


@asynccontextmanager
async def expiring_saved_files() -> AsyncIterator[None]:
    """Delete old files now and every hour, whichever process saved them."""

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            _delete_expired()

    _delete_expired()
    sweeping = asyncio.create_task(sweep())
    try:
        yield
    finally:
        sweeping.cancel()


def _delete_expired() -> None:
    folders: list[Path] = []
    with suppress(OSError):  # A read-only container has no temporary folder.
        folders += Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*")
    for folder in folders:
        with suppress(OSError):  # It is another user's, is a link, or has just been deleted.
            if time.time() - folder.lstat().st_mtime > _KEPT_DAYS * 86_400:
                shutil.rmtree(folder)
