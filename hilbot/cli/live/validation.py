"""Slack's own opinion of each sample: https://docs.slack.dev/reference/methods/blocks.validate"""

import json

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.reading import patiently
from .findings import Finding
from .samples import Samples

_METHOD = "blocks.validate"
_REFUSALS = ("invalid_blocks", "invalid_message", "invalid_view")
_MOST_PROBLEMS = 3


async def validate_samples(api: SlackApi, samples: Samples) -> Finding:
    payloads: dict[str, tuple[str, object]] = {
        name: ("blocks", drawn.blocks) for name, drawn in samples.messages.items()
    }
    payloads |= {name: ("view", view) for name, view in samples.views.items()}
    try:
        if not await _problems(api, "blocks", [{"type": "section"}]):
            return Finding("warn", "Blocks", f"{_METHOD} took a broken block, so its word shows nothing.")
        problems = {name: await _problems(api, *payload) for name, payload in payloads.items()}
    except SlackFailure as failure:
        return Finding("warn", "Blocks", f"They were not validated ({failure}).")
    if refused := [f"{name} ({found})" for name, found in problems.items() if found]:
        return Finding("FAIL", "Blocks", f"{_METHOD} refuses: {'; '.join(refused)}")
    counts = f"{len(samples.messages)} messages and {len(samples.views)} views"
    return Finding("ok", "Blocks", f"{_METHOD} takes all {counts}")


async def _problems(api: SlackApi, argument: str, payload: object) -> str:
    """Empty if it is valid."""

    async def ask() -> AsyncSlackResponse:
        try:
            # In the body, as slack_sdk's own method would put a whole view in the URL.
            return await api.client.api_call(_METHOD, json={argument: json.dumps(payload)})
        except SlackApiError as error:
            data = getattr(error.response, "data", None)
            if not isinstance(data, dict) or data.get("error") not in _REFUSALS:
                raise
            refusal: AsyncSlackResponse = error.response
            return refusal

    response = await patiently(lambda: api.guard(_METHOD, ask()))
    if response["ok"]:
        return ""
    errors = (response.get("errors") or [])[:_MOST_PROBLEMS]
    return (
        ", ".join(f"{each.get('message')} at {each.get('pointer')}" for each in errors) or response["error"]
    )
