"""The way an AI agent asks a person, in Slack."""

from .agent.connection import Connection, connect
from .agent.console import ConsoleHandler
from .agent.context import run_context
from .agent.guard import require_approval
from .agent.handlers import HumanInputHandler, WebUIHandler
from .agent.slack_handler import SlackHandler
from .agent.supervisor import Supervisor
from .agent.tool import HumanInputTool
from .core.audit import AuditEvent
from .core.decision import Decision
from .core.errors import (
    ApprovalDenied,
    ApprovalUsed,
    Conflict,
    HilbotError,
    InputTimeout,
    InvalidRequest,
    NotDelivered,
    NotFound,
    RequestWithdrawn,
    SetupError,
    SupervisionStopped,
    ToolError,
    TooManyRequests,
    Unavailable,
)
from .core.policy import Policy

__all__ = [
    "ApprovalDenied",
    "ApprovalUsed",
    "AuditEvent",
    "Conflict",
    "Connection",
    "ConsoleHandler",
    "Decision",
    "HilbotError",
    "HumanInputHandler",
    "HumanInputTool",
    "InputTimeout",
    "InvalidRequest",
    "NotDelivered",
    "NotFound",
    "Policy",
    "RequestWithdrawn",
    "SetupError",
    "SlackHandler",
    "SupervisionStopped",
    "Supervisor",
    "TooManyRequests",
    "ToolError",
    "Unavailable",
    "WebUIHandler",
    "connect",
    "require_approval",
    "run_context",
]
