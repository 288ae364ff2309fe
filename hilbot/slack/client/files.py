"""Moving a file's bytes to and from Slack's file host, which is not the Web API's."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import aiohttp
from yarl import URL

from ...core.files import MAX_FILE_BYTES
from .api import SlackApi, SlackFailure

TRANSFER_SECONDS = 30.0
_MOST_REDIRECTS = 4
_REDIRECTS = (301, 302, 303, 307, 308)
_FILE_HOSTS = ("files.slack.com", "files-origin.slack.com", "files-pri.slack.com", "files.slack-gov.com")
_SIGNED_FILES = "https://slack-files.com"  # Its addresses are their own credentials.


def may_get_token(url: str, api_url: str) -> bool:
    """A file's address comes in an event, and for a linked file it is whatever its sharer chose."""
    return _is_at(url, api_url, *(f"https://{host}" for host in _FILE_HOSTS))


def may_follow(url: str, api_url: str) -> bool:
    return may_get_token(url, api_url) or _is_at(url, _SIGNED_FILES)


def _is_at(url: str, *places: str) -> bool:
    try:
        address = URL(url)
    except ValueError:
        return False
    trusted = [(each.scheme, each.host, each.port) for each in map(URL, places)]
    return address.user is None and (address.scheme, address.host, address.port) in trusted


async def upload(api: SlackApi, name: str, content: bytes) -> str:
    """Returns the file's id, with which files.completeUploadExternal shares it."""
    asking = api.client.files_getUploadURLExternal(filename=name, length=len(content))
    ticket = await api.guard("files.getUploadURLExternal", asking)
    await send_bytes(api, str(ticket["upload_url"]), content)
    return str(ticket["file_id"])


async def send_bytes(api: SlackApi, upload_url: str, content: bytes) -> None:
    """The address is its own credential, so no token goes with it."""
    try:
        async with api.session.post(upload_url, data=BytesIO(content), **_options(api)) as response:
            if response.status != 200:
                raise SlackFailure("upload", "no_response", f"HTTP {response.status}")
    except (aiohttp.ClientError, OSError) as error:
        raise api.no_response("upload", error) from None


async def download(api: SlackApi, file: Mapping[str, Any]) -> bytes:
    """Raises `SlackFailure`, with `not_hosted`, `too_large` or `missing_scope` among its errors."""
    url, api_url = str(file.get("url_private_download") or file.get("url_private")), api.client.base_url
    if file.get("is_external") or not may_get_token(url, api_url):
        raise SlackFailure("download", "not_hosted")
    if file.get("size", 0) > MAX_FILE_BYTES:
        raise SlackFailure("download", "too_large")
    try:
        for _ in range(1 + _MOST_REDIRECTS):  # By hand, as each hop decides anew on the token.
            headers = {"Authorization": f"Bearer {api.client.token}"} if may_get_token(url, api_url) else {}
            async with api.session.get(
                url, headers=headers, allow_redirects=False, **_options(api)
            ) as response:
                if response.status not in _REDIRECTS:
                    _check(response, file)
                    return await _content(response)
                url = _next_hop(response, api_url)
    except (aiohttp.ClientError, OSError) as error:
        raise api.no_response("download", error) from None
    raise SlackFailure("download", "bad_redirect", "too many")


async def _content(response: aiohttp.ClientResponse) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_FILE_BYTES:
            raise SlackFailure("download", "too_large")
    return bytes(content)


def _next_hop(response: aiohttp.ClientResponse, api_url: str) -> str:
    try:
        target = response.url.join(URL(response.headers["Location"]))
    except (KeyError, ValueError):
        raise SlackFailure("download", "bad_redirect") from None
    if "redir" in target.query:  # A token that may not read the file is sent to the sign-in page.
        raise SlackFailure("download", "missing_scope", "files:read")
    if not may_follow(str(target), api_url):
        raise SlackFailure("download", "bad_redirect", f"to {target.host}")
    return str(target)


def _check(response: aiohttp.ClientResponse, file: Mapping[str, Any]) -> None:
    is_sign_in_page = response.content_type == "text/html" and file.get("mimetype") != "text/html"
    if response.status in (401, 403) or (response.status == 200 and is_sign_in_page):
        raise SlackFailure("download", "missing_scope", "files:read")
    if response.status != 200:
        error = "file_not_found" if response.status == 404 else "no_response"
        raise SlackFailure("download", error, f"HTTP {response.status}")


def _options(api: SlackApi) -> dict[str, Any]:
    timeout = aiohttp.ClientTimeout(total=TRANSFER_SECONDS)
    return {"proxy": api.client.proxy, "ssl": api.client.ssl or True, "timeout": timeout}
