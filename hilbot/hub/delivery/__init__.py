"""The state behind sending to Slack: who sends what next, what has arrived, and what is tried again."""

from ...store.outbox import Item
from . import files
from .delivery import Delivery
from .failures import Cause, Failure
from .jobs import UNREADABLE, Job
from .live import LiveBatch, LiveCard, LiveGrant, LiveTally, Receipt

__all__ = [
    "UNREADABLE",
    "Cause",
    "Delivery",
    "Failure",
    "Item",
    "Job",
    "LiveBatch",
    "LiveCard",
    "LiveGrant",
    "LiveTally",
    "Receipt",
    "files",
]
