"""`hilbot doctor --live`: checks that post in a workspace, with a person to click and type."""

from .findings import Finding
from .live_check import CHECKS, check_live

__all__ = ["CHECKS", "Finding", "check_live"]
