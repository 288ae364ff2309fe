"""Settings, from arguments, then the environment, then a `.env` file in the current folder."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from .core.errors import SetupError
from .core.wire import describe
from .environment import trimmed, variables


class Settings(BaseModel):
    """Each field is named as its environment variable is."""

    model_config = ConfigDict(extra="ignore", allow_inf_nan=False, validate_default=True)

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"
    hilbot_channel: str | None = None
    hilbot_database_url: SecretStr | None = None
    hilbot_url: str | None = None
    hilbot_token: SecretStr | None = None
    hilbot_config: Path | None = None
    hilbot_broadcast: bool = True
    hilbot_pacing: bool = True
    hilbot_lease_seconds: float = Field(default=60, ge=1)
    hilbot_revoke_grace_seconds: float = Field(default=300, ge=0)
    hilbot_max_open: int = Field(default=10_000, ge=1)

    @field_validator("*", mode="before")
    @classmethod
    def _trim(cls, value: Any) -> Any:
        return trimmed(value) if isinstance(value, str) else value

    @field_validator("slack_bot_token", "slack_app_token", "hilbot_token")
    @classmethod
    def _one_word(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value() if token else ""
        if not (text.isascii() and text.isprintable()) or " " in text:
            raise ValueError("holds a space or a stray character. Copy the token again")
        return token

    @field_validator("slack_api_url", "hilbot_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address that starts with http:// or https://")
        return url.rstrip("/") + "/"


def load_settings(**given: Any) -> Settings:
    try:
        arguments = {name: value for name, value in given.items() if value is not None}
        return Settings.model_validate(
            {name.lower(): value for name, value in variables().items()} | arguments
        )
    except ValidationError as error:
        message = describe(error)
        for name in Settings.model_fields:
            message = message.replace(name, name.upper())
        raise SetupError(message) from None


def isolated_environment(folder: Path) -> dict[str, str]:
    """For the sandbox: no real database, rules or `.env` file is touched, and nothing is slowed."""
    return {
        "HILBOT_DATABASE_URL": f"sqlite:///{folder / 'hilbot.db'}",
        "HILBOT_CONFIG": os.devnull,
        "HILBOT_ENV_FILE": os.devnull,
        "HILBOT_PACING": "false",
    }


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
