"""What a server keeps of Slack's answers, so that it can start again while Slack is out of reach."""

import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ..hub.hub import Channel
from ..settings import Settings, reveal
from ..slack.client.api import SlackApi
from ..slack.client.identity import Identity
from ..slack.directory.workspace import SlackWorkspace
from ..store import metadata, tokens
from ..store.database import Database
from ..this_machine import state_folder
from . import setup

log = logging.getLogger("hilbot")

_FACT = "slack_as_last_seen"


class LastSeen:
    """It holds only for the token with which it was learned."""

    def __init__(self, settings: Settings, api: SlackApi) -> None:
        self._settings = settings
        self._token_digest = hashlib.sha256(f"{api.client.base_url} {api.client.token}".encode()).hexdigest()
        self._stored: str | None = None

    async def identity(self) -> Identity | None:
        url = reveal(self._settings.hilbot_database_url)
        with suppress(OSError):
            url = url or self._pointer().read_text()
        if url is None:
            return None
        database = Database(url)
        try:
            await database.start()
            self._stored = await database.read(partial(metadata.get, name=_FACT))
        finally:
            await database.close()
        if (seen := json.loads(self._stored or "{}")).get("token") != self._token_digest:
            return None
        log.warning("Slack is out of reach. Calls that rules allow go on, and cards wait until it is back.")
        scopes = seen["identity"]["scopes"]
        return Identity(**seen["identity"] | {"scopes": None if scopes is None else frozenset(scopes)})

    def recall(self, workspace: SlackWorkspace) -> None:
        seen = json.loads(self._stored or "")
        workspace.known_channels.recall({name: Channel(**found) for name, found in seen["channels"].items()})
        workspace.known_ids.recall(seen["ids"])

    async def keep(
        self, database: Database, identity: Identity, workspace: SlackWorkspace, rules: str
    ) -> None:
        """Of people, it keeps only those whom `rules` or tokens name. An erasure would miss others here."""
        people = (token.person for token in await database.read(tokens.every) if token.revoked_at is None)
        named = " ".join([rules, *filter(None, people)])
        channels = workspace.known_channels.answers.items()
        seen = {
            "token": self._token_digest,
            "identity": asdict(identity) | {"scopes": identity.scopes and sorted(identity.scopes)},
            "channels": {name: asdict(it) for name, it in channels if (it.direct_with or "") in named},
            "ids": {name: found for name, found in workspace.known_ids.answers.items() if name in named},
        }
        if (text := json.dumps(seen, sort_keys=True)) != self._stored:
            await database.write(partial(metadata.put, name=_FACT, value=text))
            self._stored = text
            if self._settings.hilbot_database_url is None:
                self._pointer().write_text(setup.database_url(self._settings, identity))

    def _pointer(self) -> Path:
        """The default database is named for the Slack app, which only Slack can tell from the token."""
        return state_folder() / f"{self._token_digest[:12]}.database"
