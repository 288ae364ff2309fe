"""Codex skips a hook, and runs the call, unless the user's config.toml holds a hash of that hook."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from .agent_settings import LAYOUTS, Entry, section


def trust_file() -> Path:
    return LAYOUTS["codex"].user_folder().resolve() / "config.toml"


def trust_key(path: Path, entry: Entry) -> str:
    return ":".join(map(str, [path.parent.resolve() / path.name, _event_label(entry), *entry.position]))


def trust_hash(entry: Entry) -> str:
    """As Codex computes it: of the hook with its defaults filled in, as sorted and compact JSON."""
    handler = {"async": False, "timeout": LAYOUTS["codex"].default_limit, **entry.handler}
    identity = {**entry.group, "event_name": _event_label(entry), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def trusts_project(user_settings: dict[str, Any]) -> bool:
    """If not, Codex reads nothing in this project's .codex folder."""
    here = Path.cwd()
    repository = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    levels = (section(user_settings, "projects", str(it)).get("trust_level") for it in (here, repository))
    return next(filter(None, levels), None) == "trusted"


def _event_label(entry: Entry) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
