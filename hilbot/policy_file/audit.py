"""Reading `[audit]`."""

from ..core.durations import parse_duration
from ..core.errors import SetupError
from ..core.policy.file import AuditSettings
from .tables import Table, refuse_unknown, text_at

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
            f'{place}: keep is {typed!r}. Give a day or more, in days or weeks, such as "400d" or "52w".'
        )
    return keep
