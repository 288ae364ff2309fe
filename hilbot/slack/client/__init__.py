"""Connecting to Slack: the Web API, Socket Mode, the tokens and the app's manifest."""
