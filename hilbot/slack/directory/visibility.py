"""Which channels a person can read. What a card holds is shown elsewhere only to those."""

from functools import partial
from typing import Literal

from ...core.people import Person
from ...core.timings import timings
from ..client.api import SlackApi, SlackFailure
from .cache import Cache

# "public" is a channel that they could open, but have not joined.
Access = Literal["joined", "public", "none"]


async def channels_joined_by(
    api: SlackApi, user_id: str, types: str = "public_channel,private_channel"
) -> frozenset[str]:
    """Of private channels, Slack lists only those that the bot is in too."""
    channels = await api.pages(
        "users.conversations",
        "channels",
        user=user_id,
        types=types,
        exclude_archived=1,
        limit=999,
    )
    return frozenset(channel["id"] for channel in channels)


class Visibility:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._joined = Cache(partial(channels_joined_by, api), timings.directory)
        self._is_public = Cache(self._check_public, timings.directory)
        self._direct: dict[str, str] = {}

    def note_direct(self, user_id: str, channel: str) -> None:
        """Slack names a person's DM when they open the app. Asking for it takes an optional scope."""
        self._direct[user_id] = channel

    async def access(self, person: Person, channel: str, *, or_public: bool = True) -> Access:
        """An archived channel gives none. Raises `SlackFailure` if Slack cannot say."""
        if channel.startswith("D"):
            if person.id not in self._direct:
                opened = await self._api.post("conversations.open", users=person.id)
                self.note_direct(person.id, opened["channel"]["id"])
            return "joined" if self._direct[person.id] == channel else "none"
        if channel in await self._joined.get(person.id):
            return "joined"
        # Guests and outsiders can read only the channels that they are in.
        is_open_to_them = or_public and person.standing == "member" and await self._is_public.get(channel)
        return "public" if is_open_to_them else "none"

    async def _check_public(self, channel: str) -> bool:
        try:
            found = (await self._api.get("conversations.info", channel=channel))["channel"]
        except SlackFailure as failure:
            if failure.error == "channel_not_found":  # Deleted, or private and without the bot.
                return False
            raise
        return found.get("is_private") is False and not found.get("is_archived")


class AuditChannelPrivacy:
    """Whose decisions an audit channel may show in words."""

    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._privacy = Cache(self._look_up, timings.directory)

    async def shown_in(self, audit_channel: str, sources: set[str]) -> set[str]:
        """All if it is known to be private, or else those known to be public. Raises if Slack is down."""
        if not sources or await self._privacy.get(audit_channel) == "private":
            return sources
        return {source for source in sources if source and await self._privacy.get(source) == "public"}

    async def _look_up(self, channel: str) -> Literal["public", "private", "unknown"]:
        if channel.startswith("D"):  # Asking about a DM would take one more scope.
            return "private"
        try:
            found = (await self._api.get("conversations.info", channel=channel))["channel"]
        except SlackFailure as failure:
            if failure.transient:
                raise
            return "unknown"
        if found.get("is_private") or found.get("is_mpim"):
            return "private"
        return "public" if found.get("is_private") is False else "unknown"
