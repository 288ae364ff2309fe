"""Reading `hilbot.toml`. Any mistake in it stops the start, since a rule that is skipped guards nothing."""

from pathlib import Path

from ..core.policy.file import PolicyFile
from ..core.policy.rulebook import Rulebook
from ..textfile import read_text
from .audit import read_audit
from .rules import EFFECTS, read_rules
from .tables import parse, refuse_unknown
from .warnings import warnings_about
from .webhooks import read_webhooks

_SECTIONS = [*EFFECTS, "webhook", "audit"]


def load_policy_file(path: Path | None) -> PolicyFile:
    """With no path, `hilbot.toml` in the current folder is read if it is there."""
    if path is None:
        path = Path("hilbot.toml")
        if not path.exists():
            return PolicyFile()
    return read_policy_file(read_text(path), str(path))


def read_policy_file(text: str, path: str = "hilbot.toml") -> PolicyFile:
    """Raises `SetupError`. Channels and people are still as the operator wrote them."""
    document = parse(text, path)
    refuse_unknown(document, _SECTIONS, path)
    rulebook = Rulebook(read_rules(document, path))
    warnings, webhooks = tuple(warnings_about(rulebook)), read_webhooks(document, path)
    return PolicyFile(path, text, rulebook, warnings, webhooks, audit=read_audit(document, path))
