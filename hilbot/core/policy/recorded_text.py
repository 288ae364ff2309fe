"""The text of `hilbot.toml` for the audit record: without webhooks' addresses, which may be secret."""

import re
import tomllib

from .file import PolicyFile

_ADDRESS = re.compile(r"https?://[^\s\"']+", re.IGNORECASE)
# In a valid file, each match is a whole comment or a whole string of one of TOML's four kinds.
_COMMENT_OR_STRING = re.compile(
    r'#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'", re.DOTALL
)


def recorded_text(file: PolicyFile) -> str:
    """A comment loses every address, as it may hold a webhook that was switched off."""
    withheld = {hook.url: f"(address of webhook {hook.id})" for hook in file.webhooks}

    def cleaned(match: re.Match[str]) -> str:
        written = match[0]
        if written.startswith("#"):
            return without_addresses(written)
        value: str = tomllib.loads(f"value = {written}")["value"]  # An address may be written with escapes.
        return f'"{withheld[value.strip()]}"' if value.strip() in withheld else written

    return _COMMENT_OR_STRING.sub(cleaned, file.text)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("(address)", text)
