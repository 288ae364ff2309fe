"""What a name says of the value under it."""

from functools import lru_cache

from .lazy_pattern import lazy_pattern
from .scanning import occurs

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
_SECRET_HINT = lazy_pattern(
    r"pass|pw|secret|credential|authorization|cookie|jwt|cv[vc]|token|key|mnemonic|seed"
)
# These names hold a secret only if the value looks like one: `pin` may be a chip's, and `pwd` a folder.
_SECRET_IF = {
    "pin": lazy_pattern(r"\d{4,8}"),
    "otp": lazy_pattern(r"\d{4,8}"),
    "pwd": lazy_pattern(r"(?![/~.]|[A-Za-z]:).+"),
}


def may_name_a_secret(text: str) -> bool:
    """A quick test, which spares most text the slower ones."""
    return occurs(_SECRET_HINT, text.lower())


def is_secret_name(name: str) -> bool:
    """Whether a value under this name is a secret: `dbPassword` and `api_key`, but not `max_tokens`."""
    return _is_secret_name(name[-100:])


@lru_cache(maxsize=4096)  # Records repeat their names.
def _is_secret_name(name: str) -> bool:
    if not may_name_a_secret(name):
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
