"""Fetching the files that a person sent with a reply."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ...core.files import MAX_FILES, FileInfo, plain_name
from ...core.reply_targets import Fetched
from ...retry import Backoff, retry
from ..client.api import SlackApi, SlackFailure
from ..client.files import download
from ..wire_text import has_unreadable_part

log = logging.getLogger("hilbot")

_BACKOFF = Backoff(first=0.2, within=1)  # The thread's clicks wait behind this.
_UNREADABLE = {
    "name": "(embedded content)"
}  # Such as a forwarded message. It holds its reply as a file would.
_ONLY_THESE = "hilbot passes on only text, tables and uploaded files, so paste the words themselves."
_PROBLEMS = {
    "missing_scope": "The Slack app lacks the scope `files:read`, which whoever runs hilbot can add.",
    "too_large": "{name} is over 10 MB, which is the limit for a file.",
    "not_hosted": "{name} is not stored in Slack. Upload the file itself.",
}


async def files_in(api: SlackApi, message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """As far as Slack will describe them now. What it will not is asked again if the file is wanted."""
    files = list(message.get("files") or ())
    with suppress(SlackFailure):
        for position, file in enumerate(files[:MAX_FILES]):
            files[position] = await _described(api, file)
    return [*files, _UNREADABLE] if has_unreadable_part(message) else files


def name_of(file: Mapping[str, Any]) -> str:
    return plain_name(file.get("name") or f"(id {file.get('id')})")


async def fetch_files(
    api: SlackApi, files: Sequence[Mapping[str, Any]], store: Callable[[str, bytes], Awaitable[FileInfo]]
) -> Fetched:
    if len(files) > MAX_FILES:
        return Fetched(problem=f"A reply can have at most {MAX_FILES} files.")
    if _UNREADABLE in files:
        return Fetched(problem=_ONLY_THESE)
    stored = []
    for file in files:
        try:
            file = await retry(partial(_described, api, file), _may_pass, _BACKOFF)
            content = await retry(partial(download, api, file), _may_pass, _BACKOFF)
        except SlackFailure as failure:
            log.warning("A person's file was not passed on: %s. %s", failure, failure.advice or "")
            problem = _PROBLEMS.get(failure.error, "Slack did not hand over {name}.")
            return Fetched(problem=problem.format(name=name_of(file)))
        stored.append(await store(name_of(file), content))
    return Fetched(stored)


async def _described(api: SlackApi, file: Mapping[str, Any]) -> Mapping[str, Any]:
    if file.get("file_access") != "check_file_info":  # In Slack Connect, events give little but the id.
        return file
    return dict((await api.get("files.info", file=file["id"]))["file"])


def _may_pass(error: Exception) -> bool:
    return isinstance(error, SlackFailure) and error.transient and error.retry_after is None
