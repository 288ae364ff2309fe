"""The options of `hilbot hook`, for code that cannot afford to import Typer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .agents import AGENTS


class Options(NamedTuple):
    agent: str | None = None
    timeout: str | None = None
    editable: bool = False
    channel: str | None = None
    run_id: str | None = None
    requester: str | None = None
    approvers: tuple[str, ...] = ()
    quorum: int = 1
    grant_for: str | None = None
    settings: str | None = None

    def words(self) -> list[str]:
        """As on a command line."""
        words = []
        for name, value in self._asdict().items():
            if name == "approvers":
                words += [word for approver in value for word in ("--approver", approver)]
            elif value != self._field_defaults[name]:
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words


_TAKE_TEXT = ("--agent", "--timeout", "--channel", "--run-id", "--requester", "--grant-for", "--settings")


def read_options(words: Sequence[str]) -> Options | None:
    """None for anything but plain, valid usage. Typer then says what is wrong."""
    found: dict[str, Any] = {"approvers": ()}
    rest = iter(words)
    for word in rest:
        if word == "--editable":
            found["editable"] = True
            continue
        flag, joint, value = word.partition("=")
        if not (value := value if joint else next(rest, "")):
            return None
        if flag == "--approver":
            found["approvers"] += (value,)
        elif flag == "--quorum" and value.isdecimal():
            found["quorum"] = int(value)
        elif flag in (*_TAKE_TEXT, "--run"):
            found["run_id" if flag == "--run" else flag[2:].replace("-", "_")] = value
        else:
            return None
    return Options(**found) if found.get("agent") in (None, *AGENTS) else None
