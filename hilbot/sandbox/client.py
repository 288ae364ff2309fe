"""What a person can do in Slack. The test API and the browser page both act through this."""

import secrets
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence

from .api.arguments import Arguments
from .api.chat import ChatApi
from .api.views import ViewsApi
from .blocks import forms, mrkdwn
from .blocks.reading import Control
from .events.delivery import Delivery
from .events.timeline import Timeline
from .state.model import (
    APP_ID,
    BOT_NAME,
    TEAM_ID,
    ApiError,
    Channel,
    File,
    Impossible,
    Json,
    Notice,
    OpenView,
    Post,
    ResponseUrl,
    Trigger,
    User,
)
from .state.workspace import Workspace

TRIGGER_SECONDS = 3
RESPONSE_URL_SECONDS = 30 * 60
NO_ANSWER = "The app did not answer within 3 seconds."
_OTHER_APP = {"bot_id": "B0OTHER", "app_id": "A0OTHER", "bot_profile": {"id": "B0OTHER", "app_id": "A0OTHER"}}


class Client:
    def __init__(
        self, workspace: Workspace, timeline: Timeline, delivery: Delivery, chat: ChatApi, views: ViewsApi
    ) -> None:
        self._workspace = workspace
        self._timeline = timeline
        self._delivery = delivery
        self._chat = chat
        self._views = views
        # By person, the messages that they have clicked. Anything typed or submitted counts as "".
        self.acted_on: defaultdict[str, set[str]] = defaultdict(set)

    async def say(
        self,
        user: User,
        channel: Channel,
        text: str,
        *,
        thread_ts: str = "",
        broadcast: bool = False,
        files: Sequence[tuple[str, bytes]] = (),
        table: Sequence[Sequence[str | float]] = (),
        forward: Post | None = None,
        via_app: bool = False,
        raw: bool = False,
    ) -> Post:
        _require_member(user, channel)
        self.acted_on[user.id].add("")
        if not (text.strip() or files or table or forward or raw):
            raise Impossible("Slack does not send an empty message.")
        if thread_ts and not self._workspace.post_at(channel, thread_ts):
            raise Impossible("That thread was deleted.")
        content = {"user": user.id, **self._written(text, raw=raw)}
        content |= _OTHER_APP if via_app or user.bot else {"client_msg_id": str(uuid.uuid4())}
        if user.external:
            content |= {"user_team": user.team_id, "source_team": user.team_id}
        if files:
            stored = [File(self._workspace.new_id("F"), *file, completed=True) for file in files]
            self._workspace.files.update({file.id: file for file in stored})
            content |= {"subtype": "file_share", "files": list(map(self._timeline.describe, stored))}
        # Neither of these leaves a trace in `text`.
        attachments: list[Json] = []
        if table:
            rows = [[_pasted(cell) for cell in row] for row in table]
            attachments.append(
                {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": rows}]}
            )
        if forward:
            link = f"{self._workspace.url}archives/{forward.channel.id}/p{forward.ts.replace('.', '')}"
            attachments.append({"is_share": True, "from_url": link, "text": forward.wire["text"]})
        content |= {"attachments": attachments} if attachments else {}
        post, acknowledged = self._timeline.post(channel, content, thread_ts=thread_ts, broadcast=broadcast)
        await acknowledged
        return post

    async def edit(self, user: User, post: Post, text: str, *, raw: bool = False) -> None:
        if post.deleted or post.wire["user"] != user.id:
            raise Impossible(f"{user.name} can edit only their own messages, and not deleted ones.")
        kept = {key: value for key, value in post.wire.items() if key != "blocks"}
        edited = {"user": user.id, "ts": self._workspace.new_ts()}
        await self._timeline.change(post, {**kept, **self._written(text, raw=raw), "edited": edited})

    async def delete(self, post: Post) -> None:
        if post.deleted:
            raise Impossible("That message is already deleted.")
        await self._timeline.delete(post)

    async def click(self, user: User, post: Post, seen: Json, control: Control) -> bool:
        """`seen` is the version of the message that the person has on screen."""
        channel = post.channel
        _require_member(user, channel)
        self._workspace.modal_on_screen.pop(user.id, None)
        private = isinstance(post, Notice)
        if private and post not in self._workspace.notices[user.id]:
            raise Impossible(f"{user.name} cannot see someone else's private message.")
        message = {**self._workspace.wire_of(post), **seen}
        container = {
            "type": "message",
            "message_ts": post.ts,
            "channel_id": channel.id,
            "is_ephemeral": private,
        }
        if "thread_ts" in message:
            container["thread_ts"] = message["thread_ts"]
        return await self._act(
            user,
            control,
            container=container,
            channel={"id": channel.id, "name": channel.name},
            response_url=self._response_url(user, channel, post),
            # Slack keeps no copy of an ephemeral message, so it has none to send.
            **({} if private else {"message": message}),
        )

    async def click_in_view(self, user: User, view: Json, control: Control) -> bool:
        """`view` is the version of a modal, or of App Home, that the person has on screen."""
        if view["type"] == "home":
            self._workspace.modal_on_screen.pop(user.id, None)
        elif self._workspace.modal_on_screen.get(user.id) is not self._workspace.views[view["id"]]:
            raise Impossible("That modal is closed, or lies under another.")
        return await self._act(user, control, container={"type": "view", "view_id": view["id"]}, view=view)

    async def submit(self, view: OpenView, values: dict[str, forms.Value]) -> dict[str, str]:
        """Values and errors go by `block_id`. A field that is left out keeps its initial value."""
        if view.closed or "submit" not in view.wire:
            raise Impossible("That modal is closed." if view.closed else "That modal has no submit button.")
        inputs = {block["block_id"]: block for block in forms.inputs_of(view.wire)}
        values = {
            key: values.get(key, forms.initial_value(block["element"])) for key, block in inputs.items()
        }
        complaints = {key: forms.complaint(block, values[key]) for key, block in inputs.items()}
        if errors := {key: complaint for key, complaint in complaints.items() if complaint}:
            return errors
        state = {
            key: {block["element"]["action_id"]: forms.state_of(block["element"], values[key])}
            for key, block in inputs.items()
        }
        submitted = {**view.wire, "state": {"values": state}}
        ack = await self._interact("view_submission", view.user, view=submitted, response_urls=[])
        if ack is None:
            raise Impossible(NO_ANSWER)
        try:
            return self._follow(view, ack, set(inputs))
        except ApiError as error:
            raise Impossible(f"Slack refuses the app's answer: {error}") from None

    async def dismiss(self, view: OpenView) -> None:
        cleared = bool(view.wire.get("clear_on_close"))
        self._views.close(view, whole_stack=cleared)
        if view.wire.get("notify_on_close"):
            await self._interact("view_closed", view.user, view=view.wire, is_cleared=cleared)

    async def open_home(self, user: User) -> None:
        event = {
            "type": "app_home_opened",
            "user": user.id,
            "channel": self._workspace.dm(user).id,
            "tab": "home",
            "event_ts": self._workspace.new_ts(),
        }
        await self._delivery.emit(self._delivery.wrap(event))

    async def slash(self, user: User, channel: Channel, line: str) -> None:
        _require_member(user, channel)
        command, _, text = line.strip().partition(" ")
        # People from another organisation cannot run this workspace's commands.
        if command != f"/{BOT_NAME}" or user.external or "commands" not in self._workspace.scopes:
            raise Impossible(f"{command} is not a command that {user.name} can run.")
        response_url = self._response_url(user, channel, None)
        payload = {
            "command": command,
            "text": mrkdwn.escape(text.strip()),
            "team_id": TEAM_ID,
            "team_domain": "sandbox",
            "channel_id": channel.id,
            "channel_name": channel.name,
            "user_id": user.id,
            "user_name": user.name,
            "api_app_id": APP_ID,
            "is_enterprise_install": "false",
            "response_url": response_url,
            "trigger_id": self._trigger(user),
        }
        ack = await self._delivery.send("slash_commands", payload)
        if ack is None:
            raise Impossible(NO_ANSWER)
        if ack.get("text") or ack.get("blocks"):
            key = response_url.rpartition("/")[2]
            self._workspace.response_urls[key].uses_left += 1  # The ack is not one of the five uses.
            try:
                self._chat.respond(key, Arguments(ack))
            except ApiError as error:
                raise Impossible(f"Slack refuses the app's answer: {error}") from None

    def _written(self, text: str, *, raw: bool) -> Json:
        wire = text if raw else mrkdwn.to_wire(text, self._workspace)
        if not (elements := mrkdwn.parse(wire)):
            return {"text": wire}
        return {
            "text": wire,
            "blocks": [{"type": "rich_text", "block_id": secrets.token_hex(3), "elements": elements}],
        }

    def _follow(self, view: OpenView, ack: Json, block_ids: set[str]) -> dict[str, str]:
        match ack.get("response_action"):
            case "errors":
                errors = ack.get("errors")
                if not errors or not isinstance(errors, dict) or not errors.keys() <= block_ids:
                    raise ApiError("invalid_arguments", f"errors must name input blocks: {errors}")
                return errors
            case "update":
                self._views.replace(view, ack.get("view"))
            case "push":
                self._views.push(view, ack.get("view"))
            case action:
                self._views.close(view, whole_stack=action == "clear")
        return {}

    async def _act(self, user: User, control: Control, **context: object) -> bool:
        element = control.element
        action: Json = {
            key: element[key] for key in ("type", "action_id", "text", "value", "style") if key in element
        }
        action |= {"block_id": control.block_id, "action_ts": self._workspace.new_ts()}
        values = {}
        if control.option:
            action["selected_option"] = control.option
            values[control.block_id] = {
                element["action_id"]: forms.state_of(element, control.option["value"])
            }
        ack = await self._interact(
            "block_actions", user, actions=[action], state={"values": values}, **context
        )
        return ack is not None

    async def _interact(self, kind: str, user: User, **fields: object) -> Json | None:
        view, container = fields.get("view"), fields.get("container")
        self.acted_on[user.id].add(container.get("message_ts", "") if isinstance(container, dict) else "")
        modal = self._workspace.views.get(view["id"]) if isinstance(view, dict) else None
        payload = {
            "type": kind,
            "user": {"id": user.id, "username": user.name, "name": user.name, "team_id": user.team_id},
            "team": {"id": TEAM_ID, "domain": "sandbox"},
            "api_app_id": APP_ID,
            "enterprise": None,
            "is_enterprise_install": False,
            "trigger_id": self._trigger(user, modal),
            **fields,
        }
        return await self._delivery.send("interactive", payload)

    def _trigger(self, user: User, modal: OpenView | None = None) -> str:
        trigger_id = secrets.token_hex(16)
        self._workspace.triggers[trigger_id] = Trigger(user, time.monotonic() + TRIGGER_SECONDS, modal)
        return trigger_id

    def _response_url(self, user: User, channel: Channel, source: Post | None) -> str:
        key = secrets.token_hex(16)
        expires = time.monotonic() + RESPONSE_URL_SECONDS
        self._workspace.response_urls[key] = ResponseUrl(user, channel, source, expires)
        return f"{self._workspace.url}respond/{key}"


def _require_member(user: User, channel: Channel) -> None:
    if not channel.includes(user.id):
        raise Impossible(f"{user.name} is not in #{channel.name}.")
    if channel.archived:
        raise Impossible(f"#{channel.name} is archived.")


def _pasted(cell: str | float) -> Json:
    return (
        {"type": "raw_text", "text": cell} if isinstance(cell, str) else {"type": "raw_number", "value": cell}
    )
