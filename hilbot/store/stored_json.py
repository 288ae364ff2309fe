"""Models as stored JSON. Fields that a newer hilbot added are tolerated, and written back as they were."""

import dataclasses
import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


def load(model: type[M], text: str) -> M:
    try:
        return model.model_validate_json(text, extra="forbid")
    except ValidationError:
        return model.model_validate_json(text, extra="allow")


def dump(value: BaseModel) -> str:
    if value.model_extra is None:  # It was made here, or loaded with no unknown field at any depth.
        return value.model_dump_json()
    return json.dumps(_with_unknown_fields(value, value.model_dump(mode="json")))


def _with_unknown_fields(value: object, dumped: Any) -> Any:
    """Pydantic keeps unknown fields on each object, but its serializer leaves them out."""
    if isinstance(value, list):
        return [_with_unknown_fields(item, each) for item, each in zip(value, dumped, strict=True)]
    if not isinstance(value, BaseModel) and not dataclasses.is_dataclass(value):
        return dumped
    members = vars(value) | (getattr(value, "model_extra", None) or {})
    return {
        name: _with_unknown_fields(member, dumped[name]) if name in dumped else member
        for name, member in members.items()
    }
