"""The Web API methods that describe the bot, people, groups and channels."""

from ..state.model import BOT_ID, BOT_NAME, BOT_USER_ID, ENTERPRISE_ID, TEAM_ID, ApiError, Channel, Json, User
from ..state.workspace import Workspace
from .arguments import Arguments

_TYPES = {"public_channel": "channel", "private_channel": "group", "im": "im", "mpim": "mpim"}
_READ_SCOPES = {"channel": "channels:read", "group": "groups:read", "im": "im:read", "mpim": "mpim:read"}
_MOST_CHANNELS, _MOST_MEMBERS = 999, 200  # On one page.


class DirectoryApi:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def auth_test(self, _: Arguments) -> Json:
        organisation = {
            "team_id": ENTERPRISE_ID,
            "enterprise_id": ENTERPRISE_ID,
            "is_enterprise_install": True,
        }
        return {
            "url": self._workspace.url,
            "team": "Sandbox",
            "team_id": TEAM_ID,
            "user": BOT_NAME,
            "user_id": BOT_USER_ID,
            "bot_id": BOT_ID,
            "is_enterprise_install": False,
            **(organisation if self._workspace.is_org_wide else {}),
        }

    def user_info(self, arguments: Arguments) -> Json:
        user = self._user(arguments.required("user"))
        described: Json = {
            "id": user.id,
            "team_id": user.team_id,
            "name": user.name,
            "real_name": user.real_name,
            "deleted": user.deactivated,
            "is_bot": user.bot,
            "is_app_user": False,
            "is_restricted": user.guest,
            "is_ultra_restricted": False,
            "profile": {"real_name": user.real_name, "display_name": user.name, "team": user.team_id},
        }
        if self._workspace.is_org_wide and not user.external:
            described["enterprise_user"] = {"id": user.id, "enterprise_id": ENTERPRISE_ID, "teams": [TEAM_ID]}
        # Slack sends `is_stranger` only sometimes, so it is left out. `team_id` marks an outsider.
        return {"user": described}

    def user_conversations(self, arguments: Arguments) -> Json:
        user = self._user(arguments.text("user") or BOT_USER_ID)
        channels = [channel for channel in self._listed(arguments) if channel.includes(user.id)]
        return self._page_of(channels, arguments)

    def groups(self, arguments: Arguments) -> Json:
        self._require_groups(arguments)
        described = [
            {
                "id": group.id,
                "team_id": TEAM_ID,
                "name": group.handle,
                "handle": group.handle,
                "date_delete": 0,
                **({"users": group.members} if arguments.flag("include_users") else {}),
            }
            for group in list(self._workspace.groups.values())
        ]
        return {"usergroups": described}

    def group_members(self, arguments: Arguments) -> Json:
        self._require_groups(arguments)
        if group := self._workspace.groups.get(arguments.required("usergroup")):
            return {"users": group.members}
        raise ApiError("no_such_subteam")

    def open_dm(self, arguments: Arguments) -> Json:
        user_ids = arguments.required("users")
        if "," in user_ids:
            raise ApiError("invalid_arguments", "the sandbox has no group DMs")
        user = self._user(user_ids)
        if user.bot:
            raise ApiError("cannot_dm_bot")
        if user.deactivated:
            raise ApiError("user_disabled")
        return {"channel": self._describe(self._workspace.dm(user))}

    def channel_info(self, arguments: Arguments) -> Json:
        return {"channel": self._describe(self._channel(arguments))}

    def channels(self, arguments: Arguments) -> Json:
        return self._page_of(self._listed(arguments), arguments)

    def channel_members(self, arguments: Arguments) -> Json:
        channel = self._channel(arguments)
        members = list(filter(channel.includes, list(self._workspace.users)))
        return arguments.page("members", members, _MOST_MEMBERS)

    def _require_team(self, arguments: Arguments) -> None:
        if self._workspace.is_org_wide and not arguments.text("team_id"):
            raise ApiError("missing_argument", arg="team_id")

    def _require_groups(self, arguments: Arguments) -> None:
        self._require_team(arguments)
        if self._workspace.is_free:
            raise ApiError("plan_upgrade_required")

    def _page_of(self, channels: list[Channel], arguments: Arguments) -> Json:
        page = arguments.page("channels", channels, _MOST_CHANNELS)
        return page | {"channels": [self._describe(channel) for channel in page["channels"]]}

    def _user(self, user_id: str) -> User:
        if user := self._workspace.users.get(user_id):
            return user
        raise ApiError("user_not_found")

    def _channel(self, arguments: Arguments) -> Channel:
        channel = self._workspace.visible_channel(arguments.required("channel"))
        self._workspace.require_scope(channel.scope("read"))
        return channel

    def _listed(self, arguments: Arguments) -> list[Channel]:
        self._require_team(arguments)
        types = [name.strip() for name in (arguments.text("types") or "public_channel").split(",")]
        if not set(types) <= _TYPES.keys():
            raise ApiError("invalid_types")
        kinds = [_TYPES[name] for name in types]
        for kind in kinds:
            self._workspace.require_scope(_READ_SCOPES[kind])
        return [
            channel
            for channel in list(self._workspace.channels.values())
            if channel.kind in kinds
            and (channel.has_bot or not channel.private)
            and not (channel.archived and arguments.flag("exclude_archived"))
        ]

    def _describe(self, channel: Channel) -> Json:
        if channel.dm_with:
            return {"id": channel.id, "is_im": True, "is_archived": False, "user": channel.dm_with}
        return {
            "id": channel.id,
            "name": channel.name,
            "is_channel": True,
            "is_im": False,
            "is_mpim": False,
            "is_private": channel.private,
            "is_archived": channel.archived,
            "is_member": channel.has_bot,
            "is_ext_shared": self._workspace.is_shared(channel),
        }
