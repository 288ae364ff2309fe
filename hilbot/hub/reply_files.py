"""The files of a typed reply, within the transaction that applies it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..core import reply_files
from ..core.actions import Action
from ..core.change import Change
from ..core.files import FileInfo
from ..core.reply_files import Fetched
from ..core.request import Request
from ..store.database import Database
from .attachments import store_file
from .needs import Needs

StoreFile = Callable[[str, bytes], Awaitable[FileInfo]]


@dataclass
class ReplyFiles:
    """They are fetched only once the reply is known to count, so nobody else's ever are."""

    names: Sequence[str]
    download: Callable[[StoreFile], Awaitable[Fetched]]
    fetched: Fetched | None = None

    async def fetch(self, database: Database, request: Request) -> None:
        self.fetched = await self.download(partial(store_file, database, request.owner, request.run_id))


def take_files(database: Database, change: Change, action: Action, files: ReplyFiles) -> str | None:
    """Add them to the reply's change. If that must be dropped instead, returns what to tell its writer."""
    names, fetched = files.names, files.fetched
    request = change.request
    if change.refused or not change.entries:
        change.notice = with_unused(change.notice, names)
        return None
    if why := reply_files.why_not_wanted(request, action):
        fetched = Fetched(problem=why)
    if fetched is None:
        raise Needs(partial(files.fetch, database, request))
    if fetched.problem and reply_files.must_resend(action, fetched):
        return f"{reply_files.not_passed_on(names, fetched.problem)} That decided nothing, so reply again."
    reply_files.hand_over(change, names, fetched)
    return None


def with_unused(notice: str | None, names: Sequence[str]) -> str | None:
    """Add to a notice that the files went nowhere. With no notice, the reply was only talk."""
    if notice is None or not names:
        return notice
    return f"{notice} {reply_files.not_passed_on(names, reply_files.WITH_NO_DECISION)}"
