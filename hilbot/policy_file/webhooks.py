"""Reading `[[webhook]]`."""

import base64
import dataclasses
import re
from urllib.parse import urlsplit

from ..core.errors import SetupError
from ..core.webhooks import Events, Webhook
from ..environment import environment_value
from .tables import Table, refuse_unknown, tables_of, text_at

_EVENTS: dict[str, Events] = {"decided": "decided", "audit": "audit"}
_SHORTEST_SECRET = 24  # In bytes, as Standard Webhooks has it.
_MAKE_SECRET = 'Make one with: echo "whsec_$(openssl rand -base64 32)"'


def read_webhooks(document: Table, path: str) -> tuple[Webhook, ...]:
    found: dict[str, Webhook] = {}
    for number, table in enumerate(tables_of(document, "webhook", path), 1):
        webhook = _webhook(table, f"{path}, webhook {number}")
        if found.setdefault(webhook.id, webhook) is not webhook:
            raise SetupError(
                f"{webhook.place}: an earlier one has the same url, events and asker. Remove one."
            )
    return tuple(found.values())


def with_secret(webhook: Webhook) -> Webhook:
    """Apart from the reading, so that a file can be checked on a machine that lacks its secrets."""
    name = webhook.secret_env
    if not (secret := environment_value(name)):
        raise SetupError(f"{webhook.place}: the variable {name} is not set. {_MAKE_SECRET}")
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < _SHORTEST_SECRET:
        raise SetupError(f"{webhook.place}: {name} must be at least 24 bytes in base64. {_MAKE_SECRET}")
    return dataclasses.replace(webhook, secret=secret)


def _webhook(table: Table, place: str) -> Webhook:
    refuse_unknown(table, ["url", "secret_env", "events", "asker"], place)
    url, secret_env, typed, asker = (
        text_at(table, key, place) for key in ("url", "secret_env", "events", "asker")
    )
    if url is None or not _is_web_address(url):
        raise SetupError(
            f'{place}: url must be a whole address, such as "https://worker.example.com/hilbot".'
        )
    if secret_env is None or secret_env.startswith("whsec_") or not re.fullmatch(r"[A-Za-z_]\w*", secret_env):
        raise SetupError(
            f"{place}: secret_env must be the name of the variable that holds the signing secret."
        )
    if (events := _EVENTS.get((typed or "decided").lower())) is None:
        raise SetupError(f'{place}: events must be "decided" or "audit".')
    if events == "audit" and asker is not None:
        raise SetupError(f'{place}: events = "audit" sends the whole record, with no gaps. Remove asker.')
    return Webhook(place, url, secret_env, events, asker)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and " " not in url
        )
    except ValueError:
        return False
