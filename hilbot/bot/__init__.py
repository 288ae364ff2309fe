"""The running bot: the store, the hub and Slack, put together."""

from .bot import Bot

__all__ = ["Bot"]
