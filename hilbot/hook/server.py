"""One repeatable POST to the server. An HTTP library takes longer to import than the hook to run."""

import _socket  # What `socket` wraps. Importing that, with its enums, is a tenth of the hook's time.
import json
import os
import re
import time
from contextlib import ExitStack, closing
from typing import Any

PATIENCE_SECONDS = 5.0  # For a server that refuses connections or fails. One that is only slow is waited for.
_CONNECT_SECONDS = 5.0
_ANSWER_SECONDS = 30.0
_PLAIN = re.compile(r"http://((127\.0\.0\.1|localhost)|[\w.-]+):(\d+)(/[!-~]*)", re.ASCII)


def post(url: str, token: str, path: str, body: dict[str, Any]) -> Any:
    """The answer, or None if the call was refused and so did nothing. A client then has the words for why."""
    if not (re.fullmatch(r"[!-~]+", token) and url.startswith(("http://", "https://"))):
        return None
    address, content = f"{url.rstrip('/')}/{path}", json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    plain = _PLAIN.fullmatch(address)
    is_direct = plain and (plain[2] or not (os.environ.get("http_proxy") or os.environ.get("HTTP_PROXY")))
    give_up = None
    while True:
        try:
            status, answer = (
                _by_socket(plain, headers, content)
                if plain and is_direct
                else _by_urllib(address, headers, content)
            )
            if status < 500:
                return json.loads(answer) if status == 200 else None
            cause = _message_in(answer) or f"The hilbot server at {url} answered HTTP {status}."
        except (OSError, ValueError) as error:  # The answer may be lost, or cut short, after a commit.
            cause = (
                f"The hilbot server at {url} is out of reach ({type(error).__name__}). "
                "Check HILBOT_URL, and that `hilbot serve` is running."
            )
        give_up = give_up or time.monotonic() + PATIENCE_SECONDS
        if time.monotonic() >= give_up:
            from ..core.errors import Unavailable

            raise Unavailable(cause)
        time.sleep(0.2)


def _by_socket(address: re.Match[str], headers: dict[str, str], content: bytes) -> tuple[int, bytes]:
    """In HTTP/1.0, whose answer is never in chunks, and ends with the connection."""
    host, _, port, path = address.groups()
    fields = {**headers, "Host": f"{host}:{port}", "Content-Length": len(content)}
    lines = [f"POST {path} HTTP/1.0", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    with closing(_connected(host, int(port))) as connection:
        connection.settimeout(_ANSWER_SECONDS)
        connection.sendall("\r\n".join(lines).encode() + content)
        head, _, answer = b"".join(iter(lambda: connection.recv(65536), b"")).partition(b"\r\n\r\n")
    return int(head[9:12]), answer


def _connected(host: str, port: int) -> _socket.socket:
    """To the first of the host's addresses that answers."""
    failure = OSError()
    # A host that is given as text would load the IDNA codec.
    for family, kind, protocol, _, address in _socket.getaddrinfo(
        host.encode(), port, 0, _socket.SOCK_STREAM
    ):
        with ExitStack() as unless_connected:
            try:
                connection = unless_connected.enter_context(closing(_socket.socket(family, kind, protocol)))
                connection.settimeout(_CONNECT_SECONDS)
                connection.connect(address)
            except OSError as error:
                failure = error
            else:
                unless_connected.pop_all()
                return connection
    raise failure


def _by_urllib(address: str, headers: dict[str, str], content: bytes) -> tuple[int, bytes]:
    from http.client import HTTPException
    from urllib import request as http
    from urllib.parse import urlsplit

    from ..environment import LOOPBACK_HOSTS

    # Built by hand, so that it follows no redirect and loads no certificates for plain HTTP.
    opener, parts = http.OpenerDirector(), urlsplit(address)
    opener.add_handler(http.HTTPSHandler() if parts.scheme == "https" else http.HTTPHandler())
    if parts.hostname not in LOOPBACK_HOSTS:
        opener.add_handler(http.ProxyHandler())
    try:
        with opener.open(http.Request(address, content, headers), timeout=_ANSWER_SECONDS) as response:
            return response.status, response.read()
    except HTTPException as error:
        raise ConnectionError from error


def _message_in(answer: bytes) -> str | None:
    try:
        return str(json.loads(answer)["error"]["message"])
    except (ValueError, LookupError, TypeError):  # A proxy's answer.
        return None
