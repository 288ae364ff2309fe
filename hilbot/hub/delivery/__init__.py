"""The state behind sending to Slack: who sends what next, what has arrived, and what is tried again."""

from ...store.outbox import Item
from . import uploads
from .claims import UNREADABLE, Job
from .delivery import Delivery
from .failures import Cause, Failure
from .receipts import Receipt

__all__ = ["UNREADABLE", "Cause", "Delivery", "Failure", "Item", "Job", "Receipt", "uploads"]
