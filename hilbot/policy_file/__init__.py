"""Reading `hilbot.toml`. Any mistake in it stops the start, since a rule that is skipped guards nothing."""

from pathlib import Path

from ..core.durations import parse_duration
from ..core.errors import SetupError, quoted
from ..core.rules import AuditSettings, PolicyFile, Rulebook
from ..textfile import read_text
from .explain import warnings_about
from .rules import RULE_KINDS, read_rules
from .tables import Table, parse, refuse_unknown, text_at
from .webhooks import read_webhooks

_SECTIONS = [*RULE_KINDS, "webhook", "audit"]


def load_policy_file(path: Path | None) -> PolicyFile:
    """With no path, `hilbot.toml` in the current folder is read if it is there."""
    if path is None:
        path = Path("hilbot.toml")
        if not path.exists():
            return PolicyFile()
    return read_policy_file(read_text(path), str(path))


def read_policy_file(text: str, path: str = "hilbot.toml") -> PolicyFile:
    """Raises `SetupError`. Channels and people are still as the operator wrote them."""
    try:
        return _read(text, path)
    except RecursionError:
        raise SetupError(f"{path} is nested too deeply. No setting needs more than a few levels.") from None


def _read(text: str, path: str) -> PolicyFile:
    document = parse(text, path)
    refuse_unknown(document, _SECTIONS, path)
    rulebook = Rulebook(read_rules(document, path))
    warnings, webhooks = tuple(warnings_about(rulebook)), read_webhooks(document, path)
    return PolicyFile(path, text, rulebook, warnings, webhooks, audit=read_audit(document, path))


# Reading `[audit]`.

_DAY = 86_400


def read_audit(document: Table, path: str) -> AuditSettings:
    table, place = document.get("audit", {}), f"{path}, [audit]"
    if not isinstance(table, dict):
        raise SetupError(f"{path}: start the audit settings with one line that reads [audit].")
    refuse_unknown(table, ["channel", "keep"], place)
    return AuditSettings(text_at(table, "channel", place), _keep(table, place))


def _keep(table: Table, place: str) -> float | None:
    if "keep" not in table:
        return None
    typed = table["keep"]
    keep = parse_duration(typed, needs_unit=True) if isinstance(typed, str) else None
    # Pruning cannot be undone, and "18m" is more likely meant as months than as minutes.
    if keep is None or keep < _DAY:
        raise SetupError(
            f"{place}: keep is {quoted(typed)}. "
            'Give a day or more, in days or weeks, such as "400d" or "52w".'
        )
    return keep
