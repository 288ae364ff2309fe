"""The Slack app's manifest."""

from importlib.resources import files
from urllib.parse import quote

_TEXT = files(__package__).joinpath("manifest.yml").read_text()

SCOPES = frozenset(
    line.split()[1] for line in _TEXT.partition("    bot:\n")[2].partition("settings:")[0].splitlines()
)


def manifest(public_url: str | None = None) -> str:
    """For Socket Mode or, given the server's public address, for signed HTTP."""
    if public_url is None:
        return _TEXT
    import yaml

    document = yaml.safe_load(_TEXT)
    events = f"{public_url.rstrip('/').removesuffix('/slack/events')}/slack/events"
    settings = document["settings"]
    settings["socket_mode_enabled"] = False
    settings["interactivity"]["request_url"] = settings["event_subscriptions"]["request_url"] = events
    document["features"]["slash_commands"][0]["url"] = events
    return yaml.safe_dump(document, sort_keys=False)


def create_link(text: str) -> str:
    bare = "\n".join(line.partition("  #")[0].rstrip() for line in text.splitlines())
    return f"https://api.slack.com/apps?new_app=1&manifest_yaml={quote(bare, safe='')}"
