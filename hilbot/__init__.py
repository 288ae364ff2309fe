"""The way an AI agent asks a person, in Slack."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:
    # Loaded on first use, because `hilbot hook` runs before every tool call and needs none of them.

    def _load() -> None:
        from importlib import import_module

        public = import_module("._public", __name__)
        globals().update({name: getattr(public, name) for name in public.__all__}, __all__=public.__all__)

    def __getattr__(name: str) -> object:
        if "__all__" not in globals():
            _load()
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        _load()
        return list(globals())


del TYPE_CHECKING  # Or it would be listed among the public names.
