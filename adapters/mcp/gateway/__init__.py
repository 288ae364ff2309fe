"""`hilbot gateway`: stands in front of an MCP server, and forwards a tool call only once it is approved.

Only the command is public. These names are for it alone.
"""

from ..._shared import needs_extra

with needs_extra("mcp", "mcp"):
    from .gate import Gate
    from .serving import serve_http, serve_stdio
    from .upstream import Upstream

__all__ = ["Gate", "Upstream", "serve_http", "serve_stdio"]
