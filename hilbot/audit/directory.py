"""The names that the record has for Slack's ids. It grows with the workspace, and not with the record."""

from collections.abc import Callable
from functools import partial

from ..core.audit import AuditEvent


class Directory:
    """A name that any record gives serves the others too, such as those that 0.1.0 wrote with ids alone."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def learn(self, event: AuditEvent) -> None:
        if isinstance(names := event.data.get("names"), dict):
            self._names.update((slack_id, str(name)) for slack_id, name in names.items())
        if event.person:
            self._names[event.person.id] = str(event.data.get("full_name") or event.person.name)

    def name(self, slack_id: str | None, opening: AuditEvent | None = None) -> str | None:
        """As it was called when the request opened, or else as it was last called."""
        then = opening and opening.data.get("names")
        name = then.get(slack_id or "") if isinstance(then, dict) else None
        return str(name) if name else self._names.get(slack_id or "")

    def label(self, slack_id: str, opening: AuditEvent | None = None) -> str:
        """The id stays beside the name, since anyone can take any name."""
        name = self.name(slack_id, opening)
        return f"{name} ({slack_id})" if name and name != slack_id else slack_id

    def labeller(self, opening: AuditEvent) -> Callable[[str], str]:
        return partial(self.label, opening=opening)
