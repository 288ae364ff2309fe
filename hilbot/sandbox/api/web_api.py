"""The HTTP side of the Web API: tokens, scopes, faults and the log of calls."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web

from ..events.sockets import Sockets
from ..state.fault_plan import Failure, Plan
from ..state.model import APP_TOKEN, BOT_TOKEN, ApiError, Json, media_type
from ..state.workspace import Workspace
from .arguments import Arguments
from .chat import ChatApi, HistoryApi
from .content import validate_blocks
from .directory import DirectoryApi
from .files import FilesApi
from .views import ViewsApi

# The log of what the bot asked of Slack.


@dataclass(frozen=True)
class Call:
    """One Web API call that the bot made, as listed in `Sandbox.calls`.

    Attributes:
        method: The method's name, such as `chat.postMessage`.
        arguments: What the bot sent.
        time: When the call was made.
        result: What Slack answered, even if a fault kept that from the bot.
        status: The HTTP status.
    """

    method: str
    arguments: Json
    time: float
    result: Json
    status: int = 200


_AS_A_DOWNLOAD = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Method:
    handle: Callable[[Arguments], Json]
    scope: str | None = None  # Where the scope depends on the channel, the handler checks it.
    token: str | None = BOT_TOKEN


class WebApi:
    def __init__(
        self,
        workspace: Workspace,
        chat: ChatApi,
        files: FilesApi,
        views: ViewsApi,
        sockets: Sockets,
        plan: Plan,
    ) -> None:
        self.calls: list[Call] = []
        self._workspace = workspace
        self._chat = chat
        self._files = files
        self._plan = plan
        directory, history = DirectoryApi(workspace), HistoryApi(workspace)
        self.methods = {
            "apps.connections.open": Method(lambda _: {"url": sockets.new_url()}, token=APP_TOKEN),
            "auth.test": Method(directory.auth_test),
            "blocks.validate": Method(validate_blocks, token=None),
            "chat.delete": Method(chat.delete, "chat:write"),
            "chat.getPermalink": Method(chat.get_permalink),
            "chat.postEphemeral": Method(chat.post_ephemeral, "chat:write"),
            "chat.postMessage": Method(chat.post_message, "chat:write"),
            "chat.update": Method(chat.update, "chat:write"),
            "conversations.history": Method(history.history),
            "conversations.info": Method(directory.channel_info),
            "conversations.list": Method(directory.channels),
            "conversations.members": Method(directory.channel_members),
            "conversations.open": Method(directory.open_dm, "im:write"),
            "conversations.replies": Method(history.replies),
            "files.completeUploadExternal": Method(files.complete_upload, "files:write"),
            "files.delete": Method(files.delete, "files:write"),
            "files.getUploadURLExternal": Method(files.get_upload_url, "files:write"),
            "files.info": Method(files.info, "files:read"),
            "usergroups.list": Method(directory.groups, "usergroups:read"),
            "usergroups.users.list": Method(directory.group_members, "usergroups:read"),
            "users.conversations": Method(directory.user_conversations),
            "users.info": Method(directory.user_info, "users:read"),
            "views.open": Method(views.open),
            "views.publish": Method(views.publish),
            "views.push": Method(views.push_by_trigger),
            "views.update": Method(views.update),
        }

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._call),
            web.post("/respond/{key}", self._respond),
            web.post("/upload/{file}", self._upload),
            web.get("/files-pri/{file}", self._view),
            web.get("/files-pri/{file}/download", self._to_origin),
            web.get("/files-origin/{file}", self._download),
        ]

    async def _call(self, request: web.Request) -> web.Response:
        name, values = request.match_info["method"], await _values(request)
        token = values.pop("token", "")
        token = request.headers.get("Authorization", "").removeprefix("Bearer").strip() or token

        def perform() -> Json:
            if not (method := self.methods.get(name)):
                raise ApiError("unknown_method", req_method=name)
            if method.token and token != method.token:
                known = token in (BOT_TOKEN, APP_TOKEN)
                raise ApiError(
                    "not_allowed_token_type" if known else "invalid_auth" if token else "not_authed"
                )
            if method.scope:
                self._workspace.require_scope(method.scope)
            return method.handle(Arguments(values))

        response = await self._serve(request, name, values, perform)
        if token == BOT_TOKEN:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self._workspace.scopes))
        return response

    async def _respond(self, request: web.Request) -> web.Response:
        key, values = request.match_info["key"], await _values(request)
        return await self._serve(
            request, "response_url", values, lambda: self._chat.respond(key, Arguments(values)), refusal=404
        )

    async def _upload(self, request: web.Request) -> web.Response:
        file_id = request.match_info["file"]
        if request.content_type == "multipart/form-data":
            parts = (await request.post()).values()
            content = b"".join(part.file.read() for part in parts if isinstance(part, web.FileField))
        else:
            content = await request.read()
        return await self._serve(
            request, "upload", {"file_id": file_id}, lambda: self._files.upload(file_id, content), refusal=404
        )

    def _file_id(self, request: web.Request) -> str:
        """Slack sends whoever may not read the file to the sign-in page."""
        is_bot = request.headers.get("Authorization") == f"Bearer {BOT_TOKEN}"
        if not is_bot or "files:read" not in self._workspace.scopes:
            raise web.HTTPFound(f"/?redir={request.path}")
        return request.match_info["file"]

    async def _view(self, request: web.Request) -> web.Response:
        """A file's `url_private`, which redirects for a PDF."""
        file = self._workspace.files.get(self._file_id(request))
        if file and media_type(file) == "application/pdf":
            raise web.HTTPFound(f"/files/{file.id}")
        return await self._download(request)

    async def _to_origin(self, request: web.Request) -> web.Response:
        """Its `url_private_download`. As on Enterprise Grid, the next hop wants the token again."""
        raise web.HTTPFound(f"/files-origin/{self._file_id(request)}")

    async def _download(self, request: web.Request) -> web.Response:
        file_id = self._file_id(request)
        arguments = {"file": file_id}
        served = await self._serve(
            request, "download", arguments, lambda: self._files.info(Arguments(arguments)), refusal=404
        )
        if served.status != 200:
            return served
        file = self._files.readable(file_id)
        return web.Response(body=file.content, content_type=media_type(file), headers=_AS_A_DOWNLOAD)

    async def _serve(
        self, request: web.Request, method: str, values: Json, perform: Callable[[], Json], refusal: int = 200
    ) -> web.Response:
        began = time.time()
        channel = self._workspace.find_channel(str(values.get("channel") or values.get("channel_id") or ""))
        failure = self._plan.failure_for(method, channel.id if channel else None) or Failure()
        status = failure.status
        if failure.error or status != 200:
            result: Json = {"ok": False, "error": failure.error or f"http_{status}"}
        else:
            try:
                result = {"ok": True, **perform()}
            except ApiError as error:
                result = error.body
        if status == 200 and not result["ok"]:
            status = refusal
        self.calls.append(Call(method, values, began, result, status))
        self._workspace.changes.announce()
        await self._plan.released(method)
        if failure.loses_response and request.transport:
            request.transport.abort()
        if failure.status != 200 and not failure.error:
            return web.Response(status=status, text=f"<h1>Error {status}</h1>", content_type="text/html")
        headers = {"Retry-After": str(failure.retry_after)} if status == 429 else None
        return web.json_response(result, status=status, headers=headers)


async def _values(request: web.Request) -> Json:
    if request.content_type != "application/json":
        return {**request.query, **await request.post()}
    try:
        return {**request.query, **json.loads(await request.read() or b"{}")}
    except (ValueError, TypeError, RecursionError):
        raise web.HTTPOk(
            text='{"ok": false, "error": "invalid_json"}', content_type="application/json"
        ) from None
