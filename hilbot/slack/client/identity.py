"""The Slack app: its manifest, and checking its tokens at the start."""

from dataclasses import dataclass
from importlib.resources import files
from urllib.parse import quote

from ...core.errors import SetupError
from .api import SlackApi, call_or_explain, missing_scopes

# The Slack app's manifest.

_TEXT = files(__package__).joinpath("manifest.yml").read_text("utf-8")

_SCOPE_LINES = _TEXT.partition("    bot:\n")[2].partition("settings:")[0].splitlines()
SCOPES = frozenset(line.split()[1] for line in _SCOPE_LINES)
# An app without these still works, short of the feature that each is for.
_OPTIONAL_SCOPES = {line.split()[1] for line in _SCOPE_LINES if "# optional:" in line}


def manifest(public_url: str | None = None, name: str = "hilbot") -> str:
    """For Socket Mode or, given the server's public address, for signed HTTP."""
    text = _TEXT.replace("hilbot", name)
    if public_url is None:
        return text
    import yaml

    document = yaml.safe_load(text)
    events = f"{public_url.rstrip('/').removesuffix('/slack/events')}/slack/events"
    settings = document["settings"]
    settings["socket_mode_enabled"] = False
    settings["interactivity"]["request_url"] = settings["event_subscriptions"]["request_url"] = events
    document["features"]["slash_commands"][0]["url"] = events
    return yaml.safe_dump(document, sort_keys=False)


def create_link(text: str) -> str:
    bare = "\n".join(line.partition("  #")[0].rstrip() for line in text.splitlines())
    return f"https://api.slack.com/apps?new_app=1&manifest_yaml={quote(bare, safe='')}"


# Checking the tokens at the start, as Bolt and slack_sdk would hang or drop events on bad ones.


@dataclass(frozen=True)
class Identity:
    api_url: str
    workspace_url: str
    team: str
    team_id: str
    enterprise_id: str | None
    user_id: str
    bot_id: str
    scopes: frozenset[str] | None

    @property
    def app(self) -> str:
        return f"{self.api_url} {self.team_id} {self.user_id}"

    def permalink(self, channel: str, ts: str, thread_ts: str | None = None) -> str:
        """Made here to spare a call to chat.getPermalink for each message."""
        in_thread = f"?thread_ts={thread_ts}&cid={channel}" if thread_ts and thread_ts != ts else ""
        return f"{self.workspace_url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}{in_thread}"

    def check_scopes(self) -> None:
        if self.scopes is not None and (lacking := SCOPES - _OPTIONAL_SCOPES - self.scopes):
            raise missing_scopes(sorted(lacking))


def check_tokens(bot_token: str | None, app_token: str | None, *, socket_mode: bool) -> str:
    """Returns the bot token."""
    if (bot_token or "").startswith("xapp-") and (app_token or "").startswith("xoxb-"):
        raise SetupError(
            "SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped. The bot token starts with xoxb-, "
            "and the app token with xapp-."
        )
    if not bot_token:
        raise SetupError(
            "SLACK_BOT_TOKEN is not set. Make the Slack app (`hilbot manifest` shows how) and set it with "
            "SLACK_APP_TOKEN, or set HILBOT_URL and HILBOT_TOKEN to use a hilbot server."
        )
    if bot_token.startswith(("xapp-", "xoxp-")):
        raise SetupError(
            "SLACK_BOT_TOKEN must be the Bot User OAuth Token (xoxb-…), from OAuth & Permissions."
        )
    if bot_token.startswith("xoxe"):
        raise SetupError(
            "SLACK_BOT_TOKEN is from an app with token rotation, so it lasts 12 hours, and hilbot does not "
            "refresh it. Rotation cannot be switched off: make a new app with `hilbot manifest`."
        )
    if socket_mode and (not app_token or app_token.startswith("xox")):
        raise SetupError(
            "SLACK_APP_TOKEN must be set to an app-level token (xapp-…). Make one with the scope "
            "connections:write under Basic Information > App-Level Tokens."
        )
    return bot_token


async def identify(api: SlackApi) -> Identity:
    response = await call_or_explain(lambda: api.guard("auth.test", api.client.auth_test()))
    header = {name.lower(): value for name, value in response.headers.items()}.get("x-oauth-scopes")
    return Identity(
        api_url=api.client.base_url,
        workspace_url=response.get("url") or "https://slack.com/",
        team=response.get("team") or "",
        team_id=str(response["team_id"]),
        enterprise_id=response.get("enterprise_id"),
        user_id=str(response["user_id"]),
        bot_id=response.get("bot_id") or "",
        scopes=None if header is None else frozenset(scope.strip() for scope in header.split(",")),
    )
