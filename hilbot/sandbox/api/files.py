"""Uploading, sharing and reading files: https://docs.slack.dev/messaging/working-with-files"""

import asyncio
from collections.abc import Callable

from ..events.timeline import FROM_BOT, Timeline
from ..state.fault_plan import SHARE, Plan
from ..state.model import ApiError, File, Json
from ..state.workspace import Workspace
from .arguments import Arguments
from .chat import thread_ts_of, writable
from .content import message_content


class FilesApi:
    def __init__(self, workspace: Workspace, timeline: Timeline, plan: Plan) -> None:
        self._workspace = workspace
        self._timeline = timeline
        self._plan = plan
        self._sharing: set[asyncio.Task[None]] = set()

    def get_upload_url(self, arguments: Arguments) -> Json:
        if arguments.number("length", 0) < 1:
            raise ApiError("invalid_arguments", "length must be greater than 0")
        file = File(self._workspace.new_id("F"), arguments.required("filename"))
        self._workspace.files[file.id] = file
        return {"file_id": file.id, "upload_url": f"{self._workspace.url}upload/{file.id}"}

    def upload(self, file_id: str, content: bytes) -> Json:
        self._pending(file_id).content = content
        return {}

    def complete_upload(self, arguments: Arguments) -> Json:
        entries = arguments.structure("files")
        if not entries or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise ApiError("invalid_arguments", "files must be a list of objects")
        files = [self._pending(str(entry.get("id"))) for entry in entries]
        if any(file.content is None for file in files):
            raise ApiError("file_not_found")
        described = [self._timeline.describe(file) for file in files]
        if channel_id := arguments.text("channel_id"):
            channel, thread_ts = (
                writable(self._workspace.visible_channel(channel_id)),
                thread_ts_of(arguments),
            )
            content = {**FROM_BOT, "subtype": "file_share", "text": "", "files": described}
            if comment := arguments.text("initial_comment"):
                content |= message_content(Arguments({"text": comment}), self._workspace)
            self._share(lambda: self._timeline.post(channel, content, thread_ts=thread_ts))
        for file in files:
            file.completed = True
        return {"files": described}

    def info(self, arguments: Arguments) -> Json:
        return {"file": self._timeline.describe(self.readable(arguments.required("file")))}

    def delete(self, arguments: Arguments) -> Json:
        """Its message stays, with a tombstone in the file's place."""
        file = self.readable(arguments.required("file"))
        shares = [
            post
            for post in self._workspace.posts.values()
            if any(each["id"] == file.id for each in post.wire.get("files", ()))
        ]
        if not all(post.by_bot for post in shares):
            raise ApiError("cant_delete_file")
        del self._workspace.files[file.id]
        for post in shares:
            tombstone = {"id": file.id, "mode": "tombstone"}
            left = [tombstone if each["id"] == file.id else each for each in post.wire["files"]]
            self._timeline.change(post, post.wire | {"files": left})
        self._timeline.file_deleted(file)
        return {}

    def readable(self, file_id: str) -> File:
        file = self._workspace.files.get(file_id)
        if file is None or not file.completed:
            raise ApiError("file_not_found")
        return file

    def _share(self, post: Callable[[], object]) -> None:
        """Slack shares a file some time after it has answered, and reportedly sometimes never."""

        async def later() -> None:
            await self._plan.released(SHARE)
            post()

        if self._plan.drops(SHARE):
            return
        if self._plan.is_held(SHARE):
            task = asyncio.create_task(later())
            self._sharing.add(task)
            task.add_done_callback(self._sharing.discard)
        else:
            post()

    def _pending(self, file_id: str) -> File:
        file = self._workspace.files.get(file_id)
        if file is None or file.completed:
            raise ApiError("file_not_found")
        return file
