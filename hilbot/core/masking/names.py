"""What a name says of the value under it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from .patterns import has_hint, lazy_pattern

_SECRET_WORD = lazy_pattern(
    r"(?:^|_)(?:[a-z]*(?:password|passwd|passphrase|secret)s?|credentials?|authorization|cookies?|jwt|cv[vc]"
    r"|(?:api|auth|access|refresh|bot|session|id)?token|(?:api|auth|access|refresh)_tokens"
    r"|(?:api|access|secret|private|signing|encryption|master|account|hmac|subscription|open_?ai|anthropic"
    r"|stripe|sendgrid|mailgun|twilio|datadog|dd_app|gemini|groq|mistral|cohere|license|service_role)_?keys?"
    r"|(?:db|database|user|admin|root|default|auth|proxy|smtp|e?mail|s?ftp|ssh|ldap|mysql|pg|postgres|mongo|redis"
    r"|rabbitmq|mqtt|keystore)_(?:pass|pwd?)|mnemonic|seed_phrase)"
    r"(?:_(?:value|string|hash|base|b64|base64|pem|confirm|confirmation))?_?\d*$"
)
# These are about a secret, or are a place in a list.
_NOT_SECRET = lazy_pattern(
    r"^(?:max|min|num|is|has|no|use)_|(?:^|_)(?:page|next|continuation|stop|eos|bos|pad|per)_token$"
)
_WORD_BREAK = lazy_pattern(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_FLAG = lazy_pattern(r"--[\w.-]++")
# A name that marks a secret in free text has one of these.
NAME_HINTS = (
    *("pass", "pw", "secret", "credential", "authorization", "cookie", "jwt", "cvv", "cvc"),
    *("token", "key", "mnemonic", "seed"),
)
# These names hold a secret only if the value looks like one: `pin` may be a chip's, and `pwd` a folder.
_SECRET_IF = {
    "pin": lazy_pattern(r"\d{4,8}"),
    "otp": lazy_pattern(r"\d{4,8}"),
    "pwd": lazy_pattern(r"(?![/~.]|[A-Za-z]:).+"),
}


def is_secret_name(name: str) -> bool:
    """Whether a value under this name is a secret: `dbPassword` and `api_key`, but not `max_tokens`."""
    return _is_secret_name(name[-100:])


@lru_cache(maxsize=4096)  # Records repeat their names.
def _is_secret_name(name: str) -> bool:
    if not has_hint(name, NAME_HINTS):
        return False
    words = snake_case(name)
    return bool(_SECRET_WORD.search(words)) and not _NOT_SECRET.search(words)


def is_secret_pair(name: str, value: str) -> bool:
    """Whether the two make a secret together, though the name alone would not."""
    shape = _SECRET_IF.get(name.lower())
    return bool(shape and shape.fullmatch(value))


def is_secret_flag(word: object) -> bool:
    return isinstance(word, str) and bool(_FLAG.fullmatch(word)) and is_secret_name(word)


def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name[-100:]).strip("_").lower()


# Values that are no secrets, though their name says so. Any value that is not known here stays masked.

if TYPE_CHECKING:
    from pydantic import JsonValue

_LONGEST = 300
_PASSWORD = lazy_pattern(r"pass|pwd|cv[vc]|mnemonic|seed|pin$|otp$")
# Where a secret is kept, or a blank that one will fill.
_REFERENCE = lazy_pattern(
    r"""\$\{[A-Za-z_][\w.]*\} | \$[A-Z]+(?:_[A-Z0-9]+)+ | \$?\{\{\ ?[A-Za-z_][\w.]*\ ?\}\}
      | <[a-z]+(?:[ _-][a-z]+)*> | \*
      | arn:aws[a-z-]*:[a-z0-9-]+:[\w*:/.+=@-]* | op://[\w/-]+ | alias/[a-z0-9/_-]+
      | (?:~|\.\.?|/(?:etc|home|Users|root|run|var|opt|srv|mnt|tmp|app|secrets))/[\w./-]+
      | [a-z][a-z_/-]*\.(?:json|pem|key|p12|txt|ya?ml|env)""",
    re.VERBOSE,
)
_STATES = {
    "required",
    "optional",
    "pending",
    "expired",
    "invalid",
    "missing",
    "include",
    "omit",
    "same-origin",
}

_TRADED = lazy_pattern(
    r"(?:(?:from|to|input|output|buy|sell|base|quote|src|dst|source|target|dest|payment|fee|reward)_)?token"
)
_CURRENCY = lazy_pattern(r"(?:st|wst|cb|[wr])?[A-Z]{2,5}(?:\.e)?|0x[0-9a-fA-F]{40}")

_HOLDS_A_NAME = lazy_pattern(r"(?:(?:existing|image_pull|tls|source|target)_)?secrets?")
_NAME_PART = r"(?:[a-z]{1,16}\d{0,2}|[A-Z]{1,16}\d{0,2}|[A-Z][a-z]{1,15}|k8s|\d{1,4})"
_NAME = lazy_pattern(rf"{_NAME_PART}(?:[/_.-]{_NAME_PART})*")
_FOLDERS = rf"(?:/\.?{_NAME_PART}(?:[_.-]{_NAME_PART})*)*/?"  # Words, as a random key may start with a slash.
_PATH = lazy_pattern(rf"(?=[~/])~?{_FOLDERS}")
# What follows a volume's or a host's name and its colon.
_PLACE = lazy_pattern(
    rf"(?:(?:[1-5]?\d{{2,4}}|6[0-5]\d{{3}})(?::\d{{2,5}})?|~|(?=/)){_FOLDERS}(?::(?:ro|rw|[zZUO]))?"
    r"""(?=[\s"'`,;|&)?]|\.?\Z|\.\s)"""
)
_MOUNTS = lazy_pattern(r"""(?:\s-v|--volume)[ =]["']?\Z""")
# People also make passwords of plain words, but seldom of these.
_DEPLOYMENT_WORD = lazy_pattern(
    r"(?:^|_)(?:prod|production|staging|live|legacy|db|database|postgres|api|tls|smtp|credentials|projects)(?:_|$)"
)
_DESCRIBES = {"name", "namespace", "type", "username", "region"}
_NEEDS_NO_VALUE = lazy_pattern(r"(?:^|_)(?:delete|remove|destroy|purge|restore|describe|get|read)_secrets?$")

_IN_AN_ARN = lazy_pattern(r"arn:[\w*${}:-]*:\Z")
_IN_A_QUERY = lazy_pattern(r"\b(?:where|and|or|on|set) \Z", re.IGNORECASE)
_SYNTAX = lazy_pattern(r"\?|%s|str|string|String|bytes|SecretStr|await|new")
_VARIABLE = lazy_pattern(r"@?[A-Za-z_]+(?:\.[A-Za-z_]+)*")
_LOOKUP = lazy_pattern(r"(?:self|this|settings|config|args|process\.env)\.")


def is_public(name: str, value: str) -> bool:
    """Whether `value` is a reference, a path, a currency or a secret's name, as far as `name` allows each."""
    if len(value) > _LONGEST:
        return False
    if _REFERENCE.fullmatch(value):
        return True
    words = snake_case(name)
    if _TRADED.fullmatch(words) and _CURRENCY.fullmatch(value):
        return True
    if _HOLDS_A_NAME.fullmatch(words) and _NAME.fullmatch(value):
        parts = snake_case(value)
        if "/" in value or ("_" in parts and _DEPLOYMENT_WORD.search(parts)):
            return True
    return (value in _STATES or bool(_PATH.fullmatch(value))) and not _PASSWORD.search(words)


def is_place(before: str, name: str, rest: str) -> bool:
    """Whether `name:rest` starts with a volume or a host, and its path or port."""
    may_be_password = _PASSWORD.search(snake_case(name)) and not _MOUNTS.search(before)
    return not may_be_password and bool(_PLACE.match(rest))


def describes_a_secret(name: str, value: JsonValue) -> bool:
    """Whether a member of a secret only says which one it is, as in {"secret": {"name": "tls"}}."""
    return name in _DESCRIBES and _is_name(value)


def names_of_secrets(action: str, arguments: Mapping[str, JsonValue]) -> list[str]:
    """The arguments that say which secret an action such as `delete_secret` is for."""
    if "secret" not in action.lower() or not _NEEDS_NO_VALUE.search(snake_case(action)):
        return []
    return [
        name
        for name, value in arguments.items()
        if name.lower() in ("secret", "secrets")
        and all(map(_is_name, value if isinstance(value, list) else [value]))
    ]


def _is_name(value: JsonValue) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST and bool(_NAME.fullmatch(value))


def is_code(before: str, name: str, joint: str, value: str, after: str) -> bool:
    """Whether an unquoted pair is part of a program, a query or an ARN, and so holds no literal."""
    if _SYNTAX.fullmatch(value) or (joint == ":" and name == "secret" and _IN_AN_ARN.search(before)):
        return True
    if len(value) > _LONGEST or not _VARIABLE.fullmatch(value):
        return False
    if _LOOKUP.match(value):
        return True
    is_password = bool(_PASSWORD.search(snake_case(name)))
    in_code = bool(_IN_A_QUERY.search(before)) or (joint == "=" and after in (",", ")"))
    if not is_secret_name(value):
        return in_code and not is_password and value.islower()
    # `DB_PASSWORD=SUPER_SECRET` and `password: secret` are what they seem.
    is_assignment = joint.strip() == "=" and joint != "="
    if value == name.rpartition(".")[2]:
        return in_code or not is_password or "." in name
    return in_code or (is_assignment and ("_" in value or "." in value))
