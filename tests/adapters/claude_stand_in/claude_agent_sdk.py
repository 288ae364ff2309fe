"""The records that hilbot uses from claude-agent-sdk 0.2.205, which is too large for the test install.

Where the real package is installed, the tests use it and not this.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class ToolPermissionContext:
    tool_use_id: str | None = None
    blocked_path: str | None = None
    decision_reason: str | None = None
    title: str | None = None
    description: str | None = None
    auto_mode_unchecked: bool = False


@dataclass
class PermissionResultAllow:
    behavior: str = "allow"
    updated_input: dict | None = None
    updated_permissions: list | None = None


@dataclass
class PermissionResultDeny:
    behavior: str = "deny"
    message: str = ""
    interrupt: bool = False


@dataclass
class HookMatcher:
    matcher: str | None = None
    hooks: list = field(default_factory=list)
    timeout: float | None = None
    on_failure: str | None = None


@dataclass
class SdkMcpTool:
    name: str
    description: str
    input_schema: dict
    handler: Any


@dataclass(kw_only=True)
class ClaudeAgentOptions:
    can_use_tool: Any = None
    hooks: dict | None = None
