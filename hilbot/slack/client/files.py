"""Moving a file's bytes to and from Slack's file host, which is not the Web API's."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import aiohttp
from yarl import URL

from ...core.files import MAX_FILE_BYTES
from .api import SlackApi, SlackFailure

TRANSFER_SECONDS = 30.0
_FILE_HOST = URL("https://files.slack.com")


def may_get_token(url: str, api_url: str) -> bool:
    """A file's address comes in an event, and for a linked file it is whatever its sharer chose."""
    try:
        address = URL(url)
    except ValueError:
        return False
    trusted = [(each.scheme, each.host, each.port) for each in (_FILE_HOST, URL(api_url))]
    return address.user is None and (address.scheme, address.host, address.port) in trusted


async def send_bytes(api: SlackApi, upload_url: str, content: bytes) -> None:
    """The address is its own credential, so no token goes with it."""
    try:
        async with api.session.post(upload_url, data=BytesIO(content), **_options(api)) as response:
            if response.status != 200:
                raise SlackFailure("upload", "no_response", f"HTTP {response.status}")
    except (aiohttp.ClientError, OSError) as error:
        raise SlackFailure("upload", "no_response", type(error).__name__) from None


async def download(api: SlackApi, file: Mapping[str, Any]) -> bytes:
    """Raises `SlackFailure`, with `not_hosted`, `too_large` or `missing_scope` among its errors."""
    url = str(file.get("url_private"))
    if file.get("is_external") or not may_get_token(url, api.client.base_url):
        raise SlackFailure("download", "not_hosted")
    if file.get("size", 0) > MAX_FILE_BYTES:
        raise SlackFailure("download", "too_large")
    headers = {"Authorization": f"Bearer {api.client.token}"}
    try:
        async with api.session.get(url, headers=headers, allow_redirects=False, **_options(api)) as response:
            _check(response, file)
            content = bytearray()
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_FILE_BYTES:
                    raise SlackFailure("download", "too_large")
            return bytes(content)
    except (aiohttp.ClientError, OSError) as error:
        raise SlackFailure("download", "no_response", type(error).__name__) from None


def _check(response: aiohttp.ClientResponse, file: Mapping[str, Any]) -> None:
    # A token that may not read the file is sent to Slack's sign-in page, or is given that page.
    is_page = response.content_type == "text/html" and file.get("mimetype") != "text/html"
    if response.status in (302, 401, 403) or (response.status == 200 and is_page):
        raise SlackFailure("download", "missing_scope", "files:read")
    if response.status != 200:
        error = "file_not_found" if response.status == 404 else "no_response"
        raise SlackFailure("download", error, f"HTTP {response.status}")


def _options(api: SlackApi) -> dict[str, Any]:
    timeout = aiohttp.ClientTimeout(total=TRANSFER_SECONDS)
    return {"proxy": api.client.proxy, "ssl": api.client.ssl or True, "timeout": timeout}
