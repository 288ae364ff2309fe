"""A rule's `match` and `not_match`, which are tried on it as the file is read."""

import json

from ..core.errors import InvalidRequest, SetupError
from ..core.kinds.approval import Approval
from ..core.policy.call import Call
from ..core.policy.conditions import Doubt
from ..core.policy.rules import Rule, is_pattern
from ..core.request import LOCAL_OWNER
from ..core.wire import checked
from .tables import Table, refuse_unknown, text_at

_KEYS = ["action", "args", "asker", "run_id", "requester"]
_SHAPE = 'Write an example as { action = "refund", args = { amount = 20 } }, or as a shell line in quotes.'


def check_examples(rule: Rule, table: Table) -> None:
    for key, expected in (("match", True), ("not_match", False)):
        examples = table.get(key, [])
        for number, example in enumerate(examples if isinstance(examples, list) else [examples], 1):
            place = f"{rule.place}, {key} {number}"
            found = rule.test(_call(example, rule, place))
            if isinstance(found, Doubt) and (expected or rule.effect != "allow"):
                problem = f"cannot be checked, as {found.why}"
            elif (found is True) != expected:
                problem = "does not match" if expected else "matches"
            else:
                continue
            shown = json.dumps(example, ensure_ascii=False, default=str)
            raise SetupError(f"{place}: the example {shown} {problem}. Fix the rule or the example.")


def _call(example: object, rule: Rule, place: str) -> Call:
    """What an example leaves out is taken from its rule."""
    example = {"args": {"command": example}} if isinstance(example, str) else example
    if not isinstance(example, dict):
        raise SetupError(f"{place}: {_SHAPE}")
    refuse_unknown(example, _KEYS, place)
    action, asker, run_id, requester = (text_at(example, key, place) for key in _KEYS if key != "args")
    action = action or next((name for name in rule.actions or ["example"] if not is_pattern(name)), None)
    if action is None:
        raise SetupError(f"{place}: name the example's action. {_SHAPE}")
    try:
        content = checked(Approval, action=action, arguments=example.get("args", {})).for_storage()
    except InvalidRequest as error:
        raise SetupError(f"{place}: {error} {_SHAPE}") from None
    asker = asker or next(iter(rule.askers), LOCAL_OWNER)
    return Call(content, rule.channel or "", None, asker, run_id or "example", requester)
