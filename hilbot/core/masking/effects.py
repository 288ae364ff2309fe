"""A call's effects quote its words, so they must not show what its arguments hide."""

from typing import Any, cast

from .data import mask


def mask_effects(effects: dict[str, Any], *, call_is_masked: bool) -> dict[str, Any]:
    """A word by itself no longer looks like a secret, so all quotations go if the call holds one."""
    if not call_is_masked and mask(effects) == effects:
        return effects
    findings: list[Any] = [
        {**finding, "why": "" if "`" in finding["why"] else finding["why"]} for finding in effects["findings"]
    ]
    return cast(dict[str, Any], mask({**effects, "findings": findings, "parts": []}))
