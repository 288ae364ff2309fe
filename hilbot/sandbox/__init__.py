"""A strict stand-in for Slack on loopback, with a browser page and an API for tests."""

from .api.web_api import Call
from .driver.faults import Faults
from .driver.message import Message, View
from .driver.modal import Modal
from .driver.person import Person
from .driver.sandbox import Sandbox
from .state.fault_plan import Hold

__all__ = ["Call", "Faults", "Hold", "Message", "Modal", "Person", "Sandbox", "View"]
