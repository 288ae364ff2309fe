"""Sending a file from the outbox, and making sure that Slack shows it."""

import asyncio
from contextlib import suppress

from ...hub.delivery import Delivery, Job, Receipt, files
from ..client.api import SlackApi, SlackFailure
from ..client.files import upload
from ..client.identity import Identity
from ..render.tallies import list_file
from .tags import receipts_in, sent_since


class Uploader:
    def __init__(self, delivery: Delivery, api: SlackApi, identity: Identity) -> None:
        self._delivery = delivery
        self._api = api
        self._identity = identity

    async def send(self, job: Job) -> None:
        item = job.first
        if found := await self._earlier_share(job):
            await self._delivery.posted(job, found)
        elif not files.awaits_share(item):
            await self._upload(job)
        elif files.is_overdue(item):
            await self._delivery.load_file(job)  # To be sent as text.
            raise SlackFailure("files.completeUploadExternal", "never_shared")
        else:
            await self._delivery.uploaded(job, str(item.tag))

    async def _upload(self, job: Job) -> None:
        api, name = self._api, job.first.payload["filename"]
        await self._load(job)
        if (content := job.content) is None:
            raise SlackFailure("upload", "file_not_stored")
        file_id = await upload(api, name, content)
        # The tag is stored first, as the file's message can arrive before the response does.
        if await self._delivery.tag_upload(job, tag := files.file_tag(file_id)):
            completing = api.client.files_completeUploadExternal(
                files=[{"id": file_id, "title": name}],
                channel_id=job.thread.channel,
                thread_ts=job.thread.ts,
                initial_comment=job.first.payload.get("comment"),
            )
            await api.guard("files.completeUploadExternal", completing)
            await self._delivery.uploaded(job, tag)

    async def _load(self, job: Job) -> None:
        if "calls" in job.first.payload:
            await self._delivery.load_calls(job)
            job.content = (await asyncio.to_thread(list_file, job.calls)).encode()
        else:
            await self._delivery.load_file(job)

    async def _earlier_share(self, job: Job) -> list[Receipt]:
        item, thread = job.first, job.thread
        if item.tried_at is not None:
            with suppress(SlackFailure):  # A thread that cannot be read proves nothing.
                messages = await sent_since(self._api, thread.channel, thread.ts, item.tried_at)
                receipts = receipts_in(messages, thread.channel, self._identity)
                return [receipt for receipt in receipts if receipt.tag == item.tag]
        return []
