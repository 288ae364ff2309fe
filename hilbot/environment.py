"""Variables, from the environment and then a `.env` file. `settings` checks them, and is slow to import."""

import io
import os
from pathlib import Path

from .textfile import read_text

LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")  # Never reached through a proxy.


def environment_value(name: str) -> str:
    """Any variable, from where settings come from. It is "" if unset."""
    return trimmed(os.environ.get(name) or env_file().get(name) or "")


def variables() -> dict[str, str]:
    """By name in capitals, as one may be given in either case. An empty value is unset."""
    return {name.upper(): value for name, value in [*env_file().items(), *os.environ.items()] if value}


def settings_named(*names: str) -> list[str]:
    """Settings, unchecked."""
    found = variables()
    return [trimmed(found.get(name, "")) for name in names]


def trimmed(text: str) -> str:
    # `docker --env-file` keeps quotes, and mounted secrets end in a newline.
    return text.strip().strip("\"'“”")


def env_file() -> dict[str, str | None]:
    named = os.environ.get("HILBOT_ENV_FILE")
    path = Path(named or ".env")
    if not named and not path.is_file():  # Some people call their virtual environment `.env`.
        return {}
    if not (text := read_text(path)):
        return {}
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(text))
