"""`hilbot gateway`: guard any MCP server."""

from .command import gateway

__all__ = ["gateway"]
