"""Slack's Web API: the methods that the bot calls."""
