"""A person in the workspace, whom a test plays."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ..blocks.reading import Control, Reading, controls_of
from ..server import Server
from ..state.model import Json, Notice, Post, User
from .message import Message, View, listing, situation, without_copies
from .modal import Modal, find_control

T = TypeVar("T")

READING_SECONDS = 1.0


class Person:
    """A person in the workspace, whom a test plays. Get one from `Sandbox`, such as `slack.alice`.

    Example:
        await slack.alice.click(card, "Edit")
        modal = await slack.alice.modal()
        await modal.submit({"amount": 20})
    """

    def __init__(self, server: Server, user: User) -> None:
        self._server = server
        self._workspace = server.workspace
        self._client = server.client
        self._user = user

    @property
    def id(self) -> str:
        """The member id, such as `UALICE`."""
        return self._user.id

    @property
    def name(self) -> str:
        """The user name, such as `alice`."""
        return self._user.name

    def __repr__(self) -> str:
        return f"<Person {self.name}>"

    async def click(self, message: Message, label: str, *, timeout: float = 10, read: bool = True) -> bool:
        """Click a button or pick an option, and confirm if asked.

        A button that the bot has removed is clicked as it last was, as on a screen that lags. So a test of a
        late click does not race with the bot's update.

        A person who has acted on something else first reads the message, until it is a second old. They do
        not wait to press a red button.

        Args:
            message: The message that has the control.
            label: The label of the button or option.
            timeout: Seconds to wait for the control before raising `AssertionError`.
            read: Whether to take that second. `False` plays a double tap.

        Returns:
            Whether the bot acknowledged the click.
        """
        post = message._post

        def find(_: Post | None) -> tuple[Json, Control] | None:
            for wire in [message._reading.wire, *([] if message._frozen else reversed(post.earlier))]:
                for control in controls_of(wire.get("blocks", [])):
                    if control.label == label:
                        return wire, control
            return None

        def failure() -> str:
            return f"{message!r} has no button {label!r}. It has {message.buttons}."

        async def click() -> bool:
            seen, control = await self._workspace.changes.wait(find, timeout, failure)
            has_moved_on = bool(self._client.acted_on[self.id] - {post.ts})
            is_wary = control.element.get("style") != "danger" and not isinstance(post, Notice)
            if read and has_moved_on and is_wary:
                while (unread := float(post.ts) + READING_SECONDS - time.time()) > -0.001:
                    await asyncio.sleep(unread + 0.001)
            return await self._client.click(self._user, post, seen, control)

        return await self._server.run(click())

    async def reply(
        self,
        message: Message,
        text: str,
        *,
        broadcast: bool = False,
        file: tuple[str, bytes] | None = None,
        files: Mapping[str, bytes] | None = None,
        table: Sequence[Sequence[str | float]] = (),
        forward: Message | None = None,
        via_app: bool = False,
        raw: bool = False,
    ) -> Message:
        """Reply in a thread, and return the reply.

        Args:
            message: Any message in the thread.
            text: What the person types.
            broadcast: Also send the reply to the channel.
            file: A file to attach, as its name and its content.
            files: Several files to attach, by name.
            table: The rows of a table to paste.
            forward: A message to share with the reply.
            via_app: Send it through another app, on the person's behalf.
            raw: Send the text as it is, without the escaping and linking that Slack's client does.
        """
        saying = self._client.say(
            self._user,
            message._post.channel,
            text,
            thread_ts=message._post.root_ts,
            broadcast=broadcast,
            files=[*([file] if file else []), *(files or {}).items()],
            table=table,
            forward=forward._post if forward else None,
            via_app=via_app,
            raw=raw,
        )
        return Message(self._server, await self._server.run(saying))

    async def post(self, channel: str, text: str, *, raw: bool = False) -> Message:
        """Post a message outside any thread, and return it.

        Args:
            channel: A channel's name or id, or a person's id for their DM with the bot.
            text: What the person types.
            raw: Send the text as it is, without the escaping and linking that Slack's client does.
        """
        saying = self._client.say(self._user, self._server.channel(channel), text, raw=raw)
        return Message(self._server, await self._server.run(saying))

    async def edit(self, message: Message, text: str, *, raw: bool = False) -> None:
        """Edit one of this person's messages.

        Args:
            message: The message to change.
            text: Its new text.
            raw: Send the text as it is, without the escaping and linking that Slack's client does.
        """
        await self._server.run(self._client.edit(self._user, message._post, text, raw=raw))

    async def delete(self, message: Message) -> None:
        """Delete a message.

        Args:
            message: Anyone's message, as if this person were an admin.
        """
        await self._server.run(self._client.delete(message._post))

    def archive(self, channel: str) -> None:
        """Archive a channel, as if this person were an admin.

        Args:
            channel: A channel's name or id.
        """
        self._server.channel(channel).archived = True
        self._server.announce()

    async def private_notice(self, *, timeout: float = 10) -> str:
        """Wait for the next ephemeral message that this person has not read, and return its text.

        One that the bot sent both to the channel and to the thread counts once.

        Args:
            timeout: Seconds to wait before raising `AssertionError`.
        """
        return (await self._next_notice(0, timeout)).text

    async def private_message(self, *, timeout: float = 10) -> Message:
        """Like `private_notice`, but return the message itself, so that its buttons can be clicked.

        Args:
            timeout: Seconds to wait before raising `AssertionError`.
        """
        return await self._next_notice(0, timeout)

    async def modal(self, *, timeout: float = 10) -> Modal:
        """Wait for the modal that this person's latest click opened, and return it.

        Args:
            timeout: Seconds to wait before raising `AssertionError`.
        """
        view = await self._wait(
            lambda: self._workspace.modal_on_screen.get(self.id),
            timeout,
            lambda: f"{self.name} sees no modal.{self._notices()}",
        )
        return Modal(self._server, view)

    async def home(self, *, timeout: float = 10) -> View:
        """Open App Home, wait for the bot to publish it again, and return it.

        Args:
            timeout: Seconds to wait before raising `AssertionError`.
        """
        homes = self._workspace.homes
        before = homes.get(self.id)
        await self._server.run(self._client.open_home(self._user))
        wire = await self._wait(
            lambda: None if homes.get(self.id) is before else homes[self.id],
            timeout,
            lambda: f"the bot has not published App Home for {self.name}.",
        )
        return View._of(Reading(wire, self._workspace))

    @property
    def current_home(self) -> View:
        """App Home as it was last published. Reading it tells the bot nothing."""
        return View._of(Reading(self._workspace.homes.get(self.id, {}), self._workspace))

    async def click_in_home(self, label: str, *, on: str = "") -> bool:
        """Click a button in App Home, and return whether the bot acknowledged it.

        Args:
            label: The label of the button or option.
            on: Text in the button's block, where several have that label.

        Example:
            await slack.alice.home()
            await slack.alice.click_in_home("Open", on="refund")
            await (await slack.alice.modal()).click("Approve")
        """
        home = self._workspace.homes.get(self.id, {"blocks": []})
        blocks = [b for b in home["blocks"] if on in Reading({"blocks": [b]}, self._workspace).text]
        control = find_control({"blocks": blocks}, label)
        return await self._server.run(self._client.click_in_view(self._user, home, control))

    async def slash(self, command: str, *, channel: str = "#approvals", timeout: float = 10) -> View:
        """Run a slash command, and return its private answer.

        Args:
            command: The command and its text, as typed.
            channel: The channel in which it is typed.
            timeout: Seconds to wait before raising `AssertionError`.
        """
        before = len(self._workspace.notices[self.id])
        await self._server.run(self._client.slash(self._user, self._server.channel(channel), command))
        return View._of((await self._next_notice(before, timeout))._reading)

    async def _next_notice(self, start: int, timeout: float) -> Message:
        def take() -> Notice | None:
            for notice in without_copies(self._workspace.notices[self.id][start:]):
                if not notice.read:
                    notice.read = True
                    return notice
            return None

        notice = await self._wait(take, timeout, lambda: f"{self.name} has no new notice.{self._notices()}")
        return Message(self._server, notice)

    async def _wait(self, find: Callable[[], T | None], timeout: float, failure: Callable[[], str]) -> T:
        waiting = self._workspace.changes.wait(
            lambda _: find(), timeout, lambda: failure() + situation(self._server)
        )
        return await self._server.run(waiting)

    def _notices(self) -> str:
        lines = [
            repr(Reading(notice.wire, self._workspace).text)
            + ("" if notice.shown else " (never shown: it was sent to a thread with no replies)")
            for notice in self._workspace.notices[self.id]
        ]
        return listing("Notices so far", lines)
