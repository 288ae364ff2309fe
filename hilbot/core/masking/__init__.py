"""Hides secrets, and shows characters that would hide themselves.

A mask is also a blindfold for the approver. So in free text it covers one word at most, and never the
punctuation with which a shell or a query would start something new.
"""

from .data import holds_mask, mask, mask_arguments, mask_edited, mask_record
from .effects import mask_effects
from .names import is_secret_name, names_of_secrets
from .shapes import MASK
from .text import mask_text, visible

__all__ = [
    "MASK",
    "holds_mask",
    "is_secret_name",
    "mask",
    "mask_arguments",
    "mask_edited",
    "mask_effects",
    "mask_record",
    "mask_text",
    "names_of_secrets",
    "visible",
]
