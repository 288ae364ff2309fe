"""The Claude Agent SDK's permission requests and questions, in Slack. Claude Code has `hilbot hook`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["can_use_tool", "human_input_tool", "pre_tool_use"]

if TYPE_CHECKING:
    from .sdk import can_use_tool, human_input_tool, pre_tool_use
else:
    # Loaded on first use, because `hilbot hook` imports this package's `permission` without the SDK.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(".sdk", __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
