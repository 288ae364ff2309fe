"""Sending events and interactions to the bot, over Socket Mode or signed HTTP."""
