"""The sandbox, as tests and the command line use it."""

import asyncio
import re
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from typing import Self, TypeVar

from ..api.web_api import Call
from ..blocks.reading import awaits_files
from ..server import Server
from ..state.model import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET, Channel, Group, Post, User
from .faults import Faults
from .message import Message, situation
from .person import Person

T = TypeVar("T")

# A predicate may also depend on things outside the sandbox, whose changes wake nobody.
RECHECK_SECONDS = 0.05


class Sandbox:
    """A stand-in Slack workspace, served on loopback while its `with` block runs.

    It runs on its own thread, and its methods work from any event loop. It starts with the members `alice`,
    `bob` and `carol`, a `guest`, an external `outsider`, a bot user `robot`, the group @oncall (Alice and
    Bob), and the channels #approvals and #general. Use `faults` to inject failures.

    Args:
        port: The port to listen on. 0 picks a free one.

    Example:
        with Sandbox() as slack:
            agent = subprocess.Popen(["python", "agent.py"], env=os.environ | slack.env)
            await slack.alice.click(await slack.card("Deploy?"), "Approve")
    """

    bot_token = BOT_TOKEN
    app_token = APP_TOKEN
    signing_secret = SIGNING_SECRET

    def __init__(self, port: int = 0) -> None:
        self._port = port
        self._server = Server()
        self._workspace = self._server.workspace
        self.faults = Faults(self._server)
        self.alice = self.add_person("alice", real_name="Alice Adams")
        self.bob = self.add_person("bob", real_name="Bob Brown")
        self.carol = self.add_person("carol", real_name="Carol Chen")
        self.guest = self.add_person("guest", real_name="Gus Guest", guest=True)
        self.outsider = self.add_person("outsider", real_name="Olga Outsider", external=True)
        self.robot = self.add_person("robot", bot=True)
        self.add_group("oncall", [self.alice, self.bob])
        self.add_channel("approvals")
        self.add_channel("general")

    def __enter__(self) -> Self:
        self._server.start(self._port)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def url(self) -> str:
        """The address of the browser page. It ends in a slash."""
        if not self._workspace.url:
            raise RuntimeError("The sandbox has no address yet. Use it as `with Sandbox() as slack:`.")
        return self._workspace.url

    @property
    def api_url(self) -> str:
        """The base address of the Web API, for `SLACK_API_URL`."""
        return f"{self.url}api/"

    @property
    def env(self) -> dict[str, str]:
        """The environment that points a bot at this sandbox."""
        return {
            "SLACK_API_URL": self.api_url,
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "HILBOT_CHANNEL": "#approvals",
        }

    @property
    def scopes(self) -> set[str]:
        """The bot token's scopes. A change takes effect at once."""
        return self._workspace.scopes

    @scopes.setter
    def scopes(self, scopes: set[str]) -> None:
        self._workspace.scopes = scopes

    @property
    def calls(self) -> list[Call]:
        """Every Web API call so far, oldest first. The list is live, and may be cleared."""
        return self._server.api.calls

    def configure(self, *, free_plan: bool = False, org_wide: bool = False) -> None:
        """Set what kind of workspace this is. Call it before the bot starts.

        Args:
            free_plan: Whether it is on the free plan, which has no user groups.
            org_wide: Whether the app is installed in a whole organisation, so that calls which list
                channels or groups must name a workspace.
        """
        self._workspace.is_free, self._workspace.is_org_wide = free_plan, org_wide

    def add_person(
        self,
        name: str,
        *,
        real_name: str | None = None,
        guest: bool = False,
        external: bool = False,
        bot: bool = False,
        deactivated: bool = False,
    ) -> Person:
        """Add a person, who is in every channel that was not given a list of members.

        Args:
            name: The user name, from which the id is made: `dave` gets `UDAVE`.
            real_name: The full name. By default, `name` in title case.
            guest: Whether they are a guest.
            external: Whether they belong to another organisation.
            bot: Whether they are a bot user.
            deactivated: Whether their account has been deactivated.
        """
        user_id = _new_id("U", name, self._workspace.users)
        user = User(user_id, name, real_name or name.title(), guest, external, bot, deactivated)
        self._workspace.users[user_id] = user
        if external:
            self._workspace.outsiders.append(user)
        self._server.announce()
        return Person(self._server, user)

    def add_group(self, handle: str, people: Iterable[Person]) -> str:
        """Make a user group, or replace its members, and return its id.

        Args:
            handle: The group's handle, with or without @.
            people: Its members.
        """
        group = Group(_new_id("S0", handle, ()), handle.removeprefix("@"), [person.id for person in people])
        self._workspace.groups[group.id] = group
        return group.id

    def add_channel(
        self,
        name: str,
        *,
        private: bool = False,
        archived: bool = False,
        bot: bool = True,
        members: Iterable[Person] | None = None,
    ) -> str:
        """Make a channel, and return its id.

        Args:
            name: The channel's name, with or without #.
            private: Whether it is private.
            archived: Whether it is archived.
            bot: Whether the bot is a member.
            members: The people in it. By default, everyone.
        """
        channel_id = _new_id("C0", name, self._workspace.channels)
        member_ids = None if members is None else {person.id for person in members}
        channel = Channel(channel_id, name.removeprefix("#"), private, archived, bot, member_ids)
        self._workspace.channels[channel_id] = channel
        self._server.announce()
        return channel_id

    def deliver_to(self, *urls: str) -> None:
        """Deliver events and interactions by signed HTTP.

        Args:
            urls: Request URLs, which are used in turn. With none, delivery goes back to Socket Mode.
        """
        self._server.delivery.urls = urls
        self._server.announce()

    def messages(self, channel: str | None = None) -> list[Message]:
        """Return everyone's messages, replies included, oldest first.

        Args:
            channel: A channel's name or id, or a person's id for their DM with the bot. By default, all
                channels.
        """
        posts = list(self._workspace.posts.values())
        if channel is not None:
            wanted = self._server.channel(channel)
            posts = [post for post in posts if post.channel is wanted]
        return [Message(self._server, post) for post in posts if not post.deleted]

    def thread(self, message: Message) -> list[Message]:
        """Return a thread's root and replies, oldest first.

        Args:
            message: Any message in the thread.
        """
        return [Message(self._server, post) for post in self._thread(message) if not post.deleted]

    async def card(self, text: str = "", *, timeout: float = 10) -> Message:
        """Wait for an open card, and return the newest that matches.

        An approval's card counts only once its files are shown and it has Approve.
        Until then, use `message`.

        Args:
            text: Text that the message must contain.
            timeout: Seconds to wait before raising `AssertionError`.

        Example:
            card = await slack.card("Deploy?")
            assert card.buttons == ["go", "stop"]
        """
        cards = self._workspace.cards

        def problem() -> str:
            posts = (post for post in self._workspace.posts.values() if awaits_files(post.wire))
            is_early = any(text in self._server.read(post).text for post in posts)
            hint = " One is waiting for its files, and has no Approve yet. Use `message()` to get it now."
            return f"no open card shows {text!r}.{hint if is_early else ''}{situation(self._server)}"

        return await self._find(
            text,
            lambda: [cards[ts] for ts in sorted(cards)],
            lambda post: post.ts in cards,
            timeout,
            problem,
        )

    async def message(self, text: str, *, thread: Message | None = None, timeout: float = 10) -> Message:
        """Wait for a message from the bot, and return the newest that matches.

        Args:
            text: Text that the message must contain.
            thread: Look only in the thread that holds this message.
            timeout: Seconds to wait before raising `AssertionError`.
        """

        def candidates() -> list[Post]:
            return self._thread(thread) if thread else list(self._workspace.posts.values())

        return await self._find(
            text,
            candidates,
            lambda post: (
                post.by_bot and not post.deleted and (not thread or post.root_ts == thread._post.root_ts)
            ),
            timeout,
            lambda: f"no message of the bot shows {text!r}.{situation(self._server, candidates())}",
        )

    async def connected(self, count: int = 1, *, timeout: float = 10) -> None:
        """Wait until the bot is connected.

        Args:
            count: How many working sockets must be open. Request URLs count as open sockets.
            timeout: Seconds to wait before raising `AssertionError`.
        """
        delivery = self._server.delivery
        waiting = self._workspace.changes.wait(
            lambda _: delivery.receivers >= count or None,
            timeout,
            lambda: f"{delivery.receivers} of {count} sockets are open.{situation(self._server)}",
        )
        await self._server.run(waiting)

    async def until(self, predicate: Callable[[], T | None], *, timeout: float = 10) -> T:
        """Wait until a condition holds, and return its value.

        Args:
            predicate: Called on the caller's event loop, until it returns something true.
            timeout: Seconds to wait before raising `AssertionError`.

        Example:
            await slack.until(lambda: "Approve" not in card.buttons)
        """
        loop, changed = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + timeout

        def wake(_: Post | None) -> None:
            with suppress(RuntimeError):  # The caller's loop may have closed meanwhile.
                loop.call_soon_threadsafe(changed.set)

        with self._workspace.changes.watching(wake):
            while not (result := predicate()):
                if loop.time() > deadline:
                    raise AssertionError(
                        f"After {timeout:g} s, the condition still gives {result!r}.{situation(self._server)}"
                    )
                with suppress(TimeoutError):
                    async with asyncio.timeout(RECHECK_SECONDS):
                        await changed.wait()
                changed.clear()
        # The predicate may have seen a call halfway through, with its message posted and its log not written.
        await self._server.run(asyncio.sleep(0))
        return result

    def _thread(self, message: Message) -> list[Post]:
        return self._workspace.thread(message._post.channel, message._post.root_ts)

    async def _find(
        self,
        text: str,
        candidates: Callable[[], list[Post]],
        eligible: Callable[[Post], bool],
        timeout: float,
        failure: Callable[[], str],
    ) -> Message:
        def matches(post: Post) -> bool:
            return eligible(post) and text in self._server.read(post).text

        async def find() -> Post:
            # One look at what is there. From then on, only at each post that changes.
            present = next(filter(matches, reversed(candidates())), None)
            return present or await self._workspace.changes.wait(
                lambda post: post if post and matches(post) else None, timeout, failure
            )

        return Message(self._server, await self._server.run(find()))


def _new_id(prefix: str, name: str, taken: Container[str]) -> str:
    made = prefix + re.sub(r"[^A-Z0-9]", "", name.upper())
    if made == prefix or made in taken:
        raise ValueError(f"The name {name!r} gives the id {made}, which is empty or taken. Pick another.")
    return made
