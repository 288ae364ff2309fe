"""Who is running this command, for the audit record."""

from ..core.admin_events import Actor
from ..this_machine import user_at_host


def this_operator() -> Actor:
    return Actor(operator=user_at_host())
