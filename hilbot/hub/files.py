"""Storing files, and queuing those that an agent attaches."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..core import reply_targets
from ..core.actions import Action
from ..core.change import Change
from ..core.errors import InvalidRequest
from ..core.files import MAX_FILE_BYTES, FileInfo, file_too_large
from ..core.protocol import Remark
from ..core.reply_targets import Fetched
from ..core.request import Request
from ..store import files
from ..store.database import Database
from ..store.outbox import Item
from ..store.transaction import Tx
from . import commit
from .hub import Needs


async def store_file(database: Database, asker: str, run_id: str, name: str, content: bytes) -> FileInfo:
    """Each file gets a transaction of its own, so that a click waits for one at most."""
    if len(content) > MAX_FILE_BYTES:
        raise file_too_large(name)
    sha256 = (await asyncio.to_thread(hashlib.sha256, content)).hexdigest()
    await database.write(lambda tx: files.add(tx, asker, run_id, sha256, content))
    return FileInfo(name=name, size=len(content), sha256=sha256)


def check_stored(tx: Tx, asker: str, run_id: str, attachments: Sequence[FileInfo]) -> None:
    for file in attachments:
        if not file.size:
            raise InvalidRequest(f"{file.name} is empty, and Slack takes no empty file. Leave it out.")
        if files.size(tx, asker, run_id, file.sha256) != file.size:
            raise InvalidRequest(
                f"Run {run_id!r} holds no file with the hash and size given for {file.name}. "
                "Send it with POST /v1/files first, and attach what that returns."
            )


def attach_to_remark(tx: Tx, now: float, asker: str, channel: str, remark: Remark) -> list[Item]:
    """Only a remark with files is recorded. Each file names the record, so that they are erased as one."""
    if not remark.attachments:
        return []
    run_id, data = remark.run.id, remark.model_dump(include={"text", "attachments"})
    check_stored(tx, asker, run_id, remark.attachments)
    event = commit.append(
        tx, now, type="HIL_NOTE", kind="attached", asker=asker, run_id=run_id, channel=channel, data=data
    )
    comment = f"The agent attached this (audit record {event.seq})."
    return [upload_of(file, asker, run_id, comment) for file in remark.attachments]


def upload_of(
    file: FileInfo, asker: str, run_id: str, comment: str, request_id: str | None = None, **more: Any
) -> Item:
    """`comment` says whose file it is, so that it cannot pass for one that the bot wrote."""
    stored = {"asker": asker, "run_id": run_id, "sha256": file.sha256}
    return Item("file", request_id, {"filename": file.name, "stored": stored, "comment": comment, **more})


# The files of a typed reply, within the transaction that applies it.

StoreFile = Callable[[str, bytes], Awaitable[FileInfo]]


@dataclass
class ReplyFiles:
    """They are fetched only once the reply is known to count, so nobody else's ever are."""

    names: Sequence[str]
    download: Callable[[StoreFile], Awaitable[Fetched]]
    fetched: Fetched | None = None

    async def fetch(self, database: Database, request: Request) -> None:
        self.fetched = await self.download(partial(store_file, database, request.asker, request.run_id))


def take_files(database: Database, change: Change, action: Action, files: ReplyFiles) -> str | None:
    """Add them to the reply's change. If that must be dropped instead, returns what to tell its writer."""
    names, fetched = files.names, files.fetched
    request = change.request
    if change.refused or not change.entries:
        change.notice = with_unused(change.notice, names)
        return None
    if why := reply_targets.why_not_wanted(request, action):
        fetched = Fetched(problem=why)
    if fetched is None:
        raise Needs(partial(files.fetch, database, request))
    if fetched.problem and reply_targets.must_resend(action):
        return f"{reply_targets.not_passed_on(names, fetched.problem)} That decided nothing, so reply again."
    reply_targets.hand_over(change, names, fetched)
    return None


def with_unused(notice: str | None, names: Sequence[str]) -> str | None:
    """Add to a notice that the files went nowhere. With no notice, the reply was only talk."""
    if notice is None or not names:
        return notice
    return f"{notice} {reply_targets.not_passed_on(names, reply_targets.WITH_NO_DECISION)}"
