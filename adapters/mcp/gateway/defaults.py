"""A tool's defaults go on the card and to the server, so that what runs is what was shown."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.validators import extend, validator_for
from referencing import Registry

from ..._shared import with_defaults


def with_fitting_defaults(given: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out a default that would make a good call bad, as when only one of two arguments may be set."""
    if not isinstance(schema.get("properties"), Mapping):  # Some servers send null or [].
        return dict(given)
    whole = with_defaults(given, schema)
    if len(whole) == len(given) or _fits(whole, given, schema) or not _fits(given, given, schema):
        return whole
    kept = dict(given)
    for name, value in whole.items():
        if _fits(kept | {name: value}, given, schema):
            kept[name] = value
    return kept


def as_sent(shown: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A default of null often breaks its own schema, and leaving it out means the same."""
    return {name: value for name, value in shown.items() if name in given or value is not None}


def _fits(shown: Mapping[str, Any], given: Mapping[str, Any], schema: Mapping[str, Any]) -> bool:
    try:
        # With an empty registry, a `$ref` is never fetched.
        validator = _checker(validator_for(schema, Draft202012Validator))(schema, registry=Registry())
        return bool(validator.is_valid(as_sent(shown, given)))
    except Exception:  # A broken schema can raise anything, and says nothing against a default.
        return True


@cache
def _checker(dialect: Any) -> Any:
    def pattern(validator: Any, regex: str, value: object, schema: Mapping[str, Any]) -> Any:
        """Only for defaults. On the model's text, a slow pattern could hold up every client."""
        if value == schema.get("default"):
            yield from dialect.VALIDATORS["pattern"](validator, regex, value, schema)

    return extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]
