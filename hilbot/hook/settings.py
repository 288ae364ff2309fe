"""The hook's settings: the environment, and then what `install` recorded. Never a file of the project's."""

import json
import os
from typing import NamedTuple

_NEEDED = ("HILBOT_URL", "HILBOT_TOKEN", "HILBOT_CHANNEL", "HILBOT_CONFIG")


class Found(NamedTuple):
    url: str
    token: str
    channel: str
    files: list[str]  # The settings and the rules, which no `edit` may change.


def load(recorded: str | None) -> Found:
    """It also sets this process's variables, so that asking a person uses the same."""
    for name, value in read(recorded).items() if recorded else ():
        os.environ[name] = os.environ.get(name) or value
    env_file = os.environ["HILBOT_ENV_FILE"] = os.environ.get("HILBOT_ENV_FILE") or os.devnull
    if env_file == os.devnull:
        variables = {name.upper(): value for name, value in os.environ.items() if value}
        url, token, channel, rules = (variables.get(name, "").strip().strip("\"'“”") for name in _NEEDED)
    else:
        from ..environment import settings_named

        url, token, channel, rules = settings_named(*_NEEDED)
    if not url and not rules and os.path.exists("hilbot.toml"):
        raise _setup_error(
            "The hook takes no hilbot.toml from the agent's folder unless HILBOT_CONFIG names it."
        )
    files = [os.path.abspath(path) for path in (recorded, env_file, rules) if path and path != os.devnull]
    return Found(url, token, channel, files)


def read(path: str) -> dict[str, str]:
    try:
        with open(path, "rb") as file:
            return {name: str(value) for name, value in json.load(file).items()}
    except (OSError, ValueError, AttributeError):
        raise _setup_error(f"The hook's settings in {path} cannot be read.") from None


def _setup_error(problem: str) -> Exception:
    from ..core.errors import SetupError

    return SetupError(f"{problem} Run `hilbot hook install` again.")
