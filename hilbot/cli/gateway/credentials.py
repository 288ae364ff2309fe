"""What the upstream server is given. It never gets hilbot's or Slack's tokens."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from string import Template

from pydantic import SecretStr

from ...core.errors import InvalidRequest, SetupError
from ...environment import environment_value
from ...policy_file import load_policy_file
from ...settings import Settings

_HILBOT_TOKEN = re.compile(r"hil_[0-9a-f]{48}")


def upstream_environment(settings: Settings) -> dict[str, str]:
    """The gateway's own, as that is where a client's configuration puts the server's credentials."""
    secrets = _our_secrets(settings)
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("SLACK_", "HILBOT_")) and not _holds_ours(value, secrets)
    }


def upstream_headers(lines: Sequence[str], settings: Settings) -> dict[str, str]:
    """`$NAME` is read from the environment, which keeps a credential out of the list of processes."""
    headers = {}
    for line in lines:
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon or not re.fullmatch(r"[\w-]+", name, re.ASCII):
            raise InvalidRequest("Write --header as 'Name: value'.")
        try:
            headers[name] = Template(value).substitute(os.environ).strip()
        except KeyError as unset:
            raise InvalidRequest(f"The header {name} uses ${unset.args[0]}, which is not set.") from None
        except ValueError:
            raise InvalidRequest(f"The header {name} has a stray $. Write $$ for a dollar sign.") from None
        if not (headers[name].isascii() and headers[name].isprintable()):
            raise InvalidRequest(f"The header {name} holds a stray character. Copy its value again.")
        if _holds_ours(headers[name], _our_secrets(settings)):
            raise InvalidRequest(
                f"The header {name} holds one of hilbot's own tokens. Give the server its own."
            )
    return headers


def _our_secrets(settings: Settings) -> list[str]:
    secrets = [each.get_secret_value() for _, each in settings if isinstance(each, SecretStr)]
    with suppress(SetupError):  # A bot that needs the file refuses to start, and says why.
        webhooks = load_policy_file(settings.hilbot_config).webhooks
        secrets += [environment_value(webhook.secret_env) for webhook in webhooks]
    return [secret for secret in secrets if secret]


def _holds_ours(value: str, secrets: Sequence[str]) -> bool:
    return bool(_HILBOT_TOKEN.search(value)) or any(secret in value for secret in secrets)
