"""A strict stand-in for Slack on loopback, with a browser page and an API for tests."""

from .calls import Call
from .faults import Faults, Hold
from .message import Message, View
from .modal import Modal
from .person import Person
from .sandbox import Sandbox

__all__ = ["Call", "Faults", "Hold", "Message", "Modal", "Person", "Sandbox", "View"]
