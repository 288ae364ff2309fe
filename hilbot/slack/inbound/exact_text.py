"""Show all. It changes nothing, so anyone who can see the message may press it, at any time."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ...core.request import SAMPLE_PREFIX
from ...hub.human_actions import unknown_card
from ..render.controls import read_click
from ..render.exact_text import draw_exact_modal, draw_exact_prose
from ..render.kinds import view_of
from ..render.modals import draw_notice_modal
from .intake import Intake

NOT_KEPT = "hilbot no longer keeps this text with the request."


async def on_show_all(intake: Intake, body: Mapping[str, Any]) -> None:
    """If this raises there is no ack, and Slack itself tells the person that the press failed."""
    action, shown, notice = body["actions"][0], None, NOT_KEPT
    if "value" in action:  # A remark is stored nowhere else.
        shown = draw_exact_prose([("The agent says", action["value"])])
    elif (click := read_click(action)) and click.request_id.startswith(SAMPLE_PREFIX):
        notice = unknown_card(click.request_id)
    elif click and (request := await intake.actions.request(click.request_id)):
        shown = await intake.draw(request, partial(view_of(request).in_full, click.revision))
    view = draw_notice_modal(notice) if shown is None else draw_exact_modal(shown)
    is_in_modal = body.get("view", {}).get("type") == "modal"
    await intake.api.post(
        "views.push" if is_in_modal else "views.open", trigger_id=body["trigger_id"], view=view
    )
