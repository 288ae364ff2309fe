"""`python -m benchmarks.confined MODULE:FUNCTION [ARGUMENTS]` runs a peer's code on loopback only.

This stops what an honest program does by default, such as telemetry. It is no jail for a hostile one.
It wraps socket methods, since an audit hook would be called for much else and slow the peer down.
"""

import functools
import importlib
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

LOOPBACK = ("127.0.0.1", "::1", "localhost", b"127.0.0.1", b"::1", b"localhost")


def keep_to_loopback() -> None:
    # Where each takes its address.
    for name, position in {"bind": 1, "connect": 1, "connect_ex": 1, "sendto": -1}.items():
        setattr(socket.socket, name, _checking_address(getattr(socket.socket, name), position))
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        setattr(socket, name, _checking_host(getattr(socket, name)))
    # uvloop opens sockets in C, past these checks. Without it, uvicorn uses asyncio's loop.
    sys.modules["uvloop"] = None  # type: ignore[assignment]


def point_slack_sdk_at(api_url: str) -> None:
    from slack_sdk.web.base_client import BaseClient

    clients: list[Any] = [BaseClient]
    try:
        from slack_sdk.web.async_base_client import AsyncBaseClient

        clients.append(AsyncBaseClient)
    except ImportError:  # A peer without aiohttp has no async client.
        pass
    for client in clients:
        # The constructor's default was fixed when the class was made, so BASE_URL alone is not enough.
        defaults = client.__init__.__defaults__
        if client.BASE_URL not in defaults:
            raise RuntimeError(f"{client.__name__} no longer takes its base URL from a default argument.")
        client.__init__.__defaults__ = tuple(api_url if d == client.BASE_URL else d for d in defaults)
        client.BASE_URL = api_url


def _require_loopback(host: object) -> None:
    if host not in LOOPBACK:
        raise PermissionError(f"The benchmark keeps peers on loopback, and refused {host!r}.")


def _checking_address(method: Callable[..., Any], position: int) -> Callable[..., Any]:
    @functools.wraps(method)
    def checked(*arguments: Any) -> Any:
        address = arguments[position]
        _require_loopback(address[0] if isinstance(address, tuple) else address)
        return method(*arguments)

    return checked


def _checking_host(look_up: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(look_up)
    def checked(host: object, *arguments: Any, **options: Any) -> Any:
        _require_loopback(host)
        return look_up(host, *arguments, **options)

    return checked


if __name__ == "__main__":
    keep_to_loopback()
    if url := os.environ.get("SLACK_API_URL"):
        point_slack_sdk_at(url)
    del sys.argv[0]
    module, _, function = sys.argv[0].partition(":")
    getattr(importlib.import_module(module), function)()
