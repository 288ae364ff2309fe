"""The grants that a person may revoke, for App Home."""

from collections.abc import Sequence

from ....core.grants.grant import Grant
from ....core.wording import counted
from ..blocks import Block, context, local_time, mrkdwn, one_line, plain, shorten
from ..controls import revoke_button

_MOST_IN_HOME = 8


def draw_home_grants(grants: Sequence[Grant]) -> list[Block]:
    if not grants:
        return []
    blocks: list[Block] = [{"type": "divider"}, {"type": "header", "text": plain("Allowed for a while")}]
    for grant in grants[:_MOST_IN_HOME]:
        scope: Block = {
            "type": "section",
            "block_id": f"home:{grant.id}",
            "text": plain(shorten(grant.scope, 2000)),
        }
        place = "Direct message" if grant.channel.startswith("D") else f"<#{grant.channel}>"
        uses = f"{grant.uses:,} of {counted(grant.max_uses, 'call')}" if grant.max_uses else None
        terms = f"*Until {local_time(grant.expires_at)}* · {uses or counted(grant.uses, 'call')} so far"
        about = f"From {one_line(grant.by.name, 40)} · run {one_line(grant.run_id, 60)}"
        blocks += [
            scope | {"accessory": revoke_button(grant.request_id)},
            context(mrkdwn(terms), mrkdwn(f"{place} · card #{grant.card}"), plain(about)),
        ]
    if more := len(grants[_MOST_IN_HOME:]):
        blocks.append(context(plain(f"and {more:,} more, each with Revoke in its thread")))
    return blocks
