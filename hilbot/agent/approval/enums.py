"""An `Enum` argument is shown as `Env.PROD`, so an edit picks among its members in that form."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, Flag
from typing import TypeGuard

from pydantic_core import to_jsonable_python

from ...core.forms.shapes import Schema, Shapes
from .values import json_form


def is_member(value: object) -> TypeGuard[Enum]:
    return isinstance(value, Enum) and not isinstance(value, Flag)  # Flags combine, so no menu holds them.


def members_beside(member: Enum) -> dict[str, Enum]:
    """All of its enumeration's members, by how they are shown."""
    return {str(json_form(each)): each for each in type(member)}


def with_menus(schema: Schema, members: Mapping[str, Enum]) -> Schema:
    """`schema`, in which each of these arguments takes the members that it allowed by their values."""
    menus = {name: _menu(schema, name, member) for name, member in members.items()}
    return schema | {"properties": schema.get("properties", {}) | menus} if menus else schema


def _menu(schema: Schema, name: str, member: Enum) -> Schema:
    allowed, takes_none = None, False
    with suppress(AttributeError, LookupError, RecursionError, TypeError):  # Nothing usable is declared.
        shapes = Shapes(schema)
        entry = shapes.resolve(schema)["properties"][name]
        allowed, takes_none = (shapes.single(entry) or {}).get("enum"), shapes.takes_none(entry)
    labels = [
        label
        for label, each in members_beside(member).items()
        if allowed is None or each is member or to_jsonable_python(each, serialize_unknown=True) in allowed
    ]
    return {"enum": [*labels, *[None] * takes_none]}
