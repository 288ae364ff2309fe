"""The types that a tool declares for its arguments, which edits must keep."""

from collections.abc import Mapping
from typing import Any

from ...core.errors import InvalidRequest
from ...core.kinds.approval import Approval
from ...core.wire import checked


def with_schema(approval: Approval, schema: Mapping[str, Any] | None) -> Approval:
    """Only edits need the schema, so it is not sent where there can be none."""
    if not isinstance(schema, Mapping | None):
        raise InvalidRequest("schema must be a JSON Schema as a dict, such as Model.model_json_schema().")
    if schema is None or not approval.editable:
        return approval
    return checked(Approval, **{**dict(approval), "argument_schema": dict(schema)})
