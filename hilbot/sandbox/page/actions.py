"""What a visitor does on the page, carried out as the person whom they play."""

import base64
import re

from ..api.arguments import Arguments
from ..blocks.reading import Control, controls_of
from ..client import NO_ANSWER, Client
from ..state.model import Impossible, Json, OpenView, Post, User
from ..state.workspace import Workspace

# Neither `// an aside` nor `/a/path` is a command.
_COMMAND = re.compile(r"\s*(/[a-z][\w-]*)(?:\s|$)", re.IGNORECASE)


class PageActions:
    def __init__(self, workspace: Workspace, client: Client) -> None:
        self._workspace = workspace
        self._client = client

    async def perform(self, action: Arguments) -> dict[str, str]:
        """Returns a modal's errors by `block_id`. Raises `Impossible`, in words for the visitor."""
        user = self._workspace.users.get(action.text("person"))
        if user is None:
            raise Impossible("That person is not in this sandbox.")
        match action.text("do"):
            case "say":
                await self._say(user, action)
            case "edit":
                await self._client.edit(user, self._post(action), action.text("text"))
            case "delete":
                if (post := self._post(action)).wire["user"] != user.id:
                    raise Impossible(f"{user.name} can delete only their own messages.")
                await self._client.delete(post)
            case "click":
                if not await self._click(user, action):
                    raise Impossible(NO_ANSWER)
            case "submit":
                return await self._client.submit(self._modal(action), action.structure("values"))
            case "dismiss":
                await self._client.dismiss(self._modal(action))
            case "join":
                self._join(user, action)
            case "home":
                await self._client.open_home(user)
            case unknown:
                raise Impossible(f"The page cannot {unknown!r}.")
        return {}

    async def _say(self, user: User, action: Arguments) -> None:
        channel = self._workspace.channels.get(action.text("channel"))
        if channel is None:
            raise Impossible("That channel is not in this sandbox.")
        text, thread_ts, name = action.text("text"), action.text("thread"), action.text("filename")
        if command := _COMMAND.match(text):
            if thread_ts:
                raise Impossible(f"{command[1]} is not supported in threads. Type it in the channel.")
            await self._client.slash(user, channel, text)
            return
        await self._client.say(
            user,
            channel,
            text,
            thread_ts=thread_ts,
            broadcast=action.flag("broadcast"),
            files=[(name, base64.b64decode(action.text("content")))] if name else [],
        )

    def _join(self, user: User, action: Arguments) -> None:
        channel = self._workspace.channels.get(action.text("channel"))
        if channel is None or channel.kind != "channel" or user.guest or user.external:
            raise Impossible(f"{user.name} needs an invitation to that channel.")
        if channel.members is not None:
            channel.members.add(user.id)
        self._workspace.changes.announce()

    async def _click(self, user: User, action: Arguments) -> bool:
        if view_id := action.text("view"):
            home = self._workspace.homes.get(user.id)
            view = home if home and home["id"] == view_id else self._modal(action).wire
            return await self._client.click_in_view(user, view, _control(view, action))
        private = (notice for notice in self._workspace.notices[user.id] if notice.ts == action.text("ts"))
        post = next(private, None) or self._post(action)
        # The click is on the version that the visitor saw, even if the bot has since redrawn it.
        seen = [*post.earlier, post.wire][min(action.number("version", 0), len(post.earlier))]
        return await self._client.click(user, post, seen, _control(seen, action))

    def _post(self, action: Arguments) -> Post:
        if post := self._workspace.posts.get(action.text("ts")):
            return post
        raise Impossible("That message is gone.")

    def _modal(self, action: Arguments) -> OpenView:
        if view := self._workspace.views.get(action.text("view")):
            return view
        raise Impossible("That view is out of date.")


def _control(surface: Json, action: Arguments) -> Control:
    wanted = (action.text("block"), action.text("action"), action.text("option"))
    for control in controls_of(surface.get("blocks", [])):
        option = control.option["value"] if control.option else ""
        if (control.block_id, control.element["action_id"], option) == wanted:
            return control
    raise Impossible("That control is no longer there.")
