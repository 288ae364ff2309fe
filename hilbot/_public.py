"""The names that `hilbot` exports."""

from .agent.connection.connection import Connection, connect
from .agent.console import ConsoleHandler
from .agent.context import run_context
from .agent.files import Attachment, text_only, with_files
from .agent.guard import require_approval
from .agent.handlers import HumanInputHandler, WebUIHandler
from .agent.slack_handler import SlackHandler
from .agent.supervisor.supervisor import Supervisor
from .agent.tool import HumanInputTool
from .coding import effects_of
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
    Pending,
    RequestWithdrawn,
    RunStopped,
    SetupError,
    SupervisionStopped,
    ToolError,
    TooManyRequests,
    Unavailable,
)
from .core.masking import mask as mask_secrets
from .core.policy import Policy

__all__ = [
    "ApprovalDenied",
    "ApprovalUsed",
    "Attachment",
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
    "Pending",
    "Policy",
    "RequestWithdrawn",
    "RunStopped",
    "SetupError",
    "SlackHandler",
    "SupervisionStopped",
    "Supervisor",
    "TooManyRequests",
    "ToolError",
    "Unavailable",
    "WebUIHandler",
    "connect",
    "effects_of",
    "mask_secrets",
    "require_approval",
    "run_context",
    "text_only",
    "with_files",
]
