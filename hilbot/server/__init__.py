"""The HTTP API for remote agents."""
